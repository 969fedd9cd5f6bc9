% Splits of known distributions (Lemma 1), as the two proxy encodings need them. Use with term.lp.
%
% Reads, for each study S, measures(S,V), selects(S,V) for its conditions, and spans(S,V) for all the
% variables that it does not intervene on; and bits(V,N), the logarithm of the states of V in any unit.
% The including encoding supplies whole(T), link(V), beside(T,V), row(V) and takes_from(T,S).
#defined measures/2. #defined selects/2. #defined spans/2. #defined bits/2. #defined undeclared/1.
#defined whole/1. #defined link/1. #defined beside/2. #defined row/1. #defined takes_from/2.

% A distribution taken from a study is one of its margins or conditionals.
condition(T,V) :- takes_from(T,S), selects(S,V).
active(T,V) :- takes_from(T,S), spans(S,V).
:- takes_from(T,S), outcome(T,V), not measures(S,V).
:- takes_from(T,S), condition(T,V), not measures(S,V), not selects(S,V).
:- outcome(T,V), condition(T,V).

% whole = the sum over the link of left * right. The right side has the link and the outcomes beside it.
outcome(right(T),V) :- whole(T), link(V).
outcome(right(T),V) :- beside(T,V).
outcome(left(T),V) :- whole(T), outcome(T,V), not beside(T,V).
condition(right(T),V) :- whole(T), condition(T,V).
condition(left(T),V) :- whole(T), named(right(T),V).
active((left(T);right(T)),V) :- whole(T), active(T,V).
:- whole(T), link(V), not role(T,V,summed).
:- whole(T), not outcome(left(T),_).
:- not link(_).

% A matrix needs as many rows as the link has states. With `stretch`, undeclared variables have enough.
{ stretch }.
ample(Side) :- stretch, index(Side,V), undeclared(V).
index(rows,V) :- row(V).
side(rows).
:- side(Side), not ample(Side), #sum { N,V,index : index(Side,V), bits(V,N); -N,V,link : link(V), bits(V,N) } < 0.

#heuristic link(V) : bits(V,_). [1,false]
#heuristic stretch. [29000,false]

#show link/1.
#show takes_from/2.
