% Every valid adjustment set (Shpitser, VanderWeele and Robins 2010). Use with size.lp and term.lp.
%
% Reads the graph, and the effect as exposure(V), response(V) and stratum(V), in a study that spans(strata,V)
% and selects(strata,V). The covariates' distribution comes from a study S with offers(S,V), spans(S,V) and
% selects(S,V). Shows chosen(V), the covariates. They may be descendants of an exposure.
#defined exposure/1. #defined response/1. #defined stratum/1.
#defined offers/2. #defined spans/2. #defined selects/2.

arrow(U,V) :- edge(U,V), spans(strata,U), spans(strata,V).
arc(U,V) :- confounded(U,V), spans(strata,U), spans(strata,V).
arc(V,U) :- arc(U,V).

% Nothing on a causal path, and nothing that such a variable affects, may be adjusted for.
affected(V) :- exposure(U), arrow(U,V), not exposure(V).
affected(V) :- affected(U), arrow(U,V), not exposure(V).
causal(V) :- affected(V), response(V).
causal(U) :- affected(U), arrow(U,V), causal(V).
forbidden(V) :- causal(V).
forbidden(V) :- forbidden(U), arrow(U,V), not exposure(V).
choosable(V) :- offers(_,V), not forbidden(V), not exposure(V), not response(V), not stratum(V).

% Walk from the exposures, but not along the first edge of a causal path. No response may be reached.
held(V) :- chosen(V).
held(V) :- stratum(V).
walkable(U,V) :- arrow(U,V), not exposure(U).
walkable(U,V) :- arrow(U,V), not causal(V).
at_tail(V) :- exposure(V).
at_tail(U) :- climbs(V), walkable(U,V).
at_head(V) :- climbs(U), arc(U,V).
at_head(V) :- descends(U), walkable(U,V).
climbs(V) :- at_tail(V), not held(V).
climbs(V) :- at_head(V), held(V).
descends(V) :- at_tail(V), not held(V).
descends(V) :- at_head(V), not held(V).
:- response(V), descends(V).

% The formula needs P(responses | exposures, covariates, strata) and P(covariates | strata).
% Each must equal what its study gives, whatever that study selects or intervenes on.
1 { weighs(S) : offers(S,_) } 1.
:- weighs(S), chosen(V), not offers(S,V).
outcome((needed(risk);given(risk)),V) :- response(V).
outcome((needed(weights);given(weights)),V) :- chosen(V).
condition((needed(risk);given(risk)),V) :- exposure(V).
condition((needed(risk);given(risk)),V) :- held(V).
condition((needed(weights);given(weights)),V) :- stratum(V).
condition(given(risk),V) :- selects(strata,V).
condition(given(weights),V) :- weighs(S), selects(S,V).
active((needed(risk);given(risk);needed(weights)),V) :- spans(strata,V).
active(given(weights),V) :- weighs(S), spans(S,V).
equal(needed(risk),given(risk)).
equal(needed(weights),given(weights)).
