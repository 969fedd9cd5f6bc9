% Two sets of proxies for a hidden link (Theorem 2). Use with term.lp and split.lp.
%
% Finds four splits that share their sides in a ring, so that target = outer * middle^+ * last:
%     target = L * R      outer = L * R'      middle = L' * R'      last = L' * R
% Reads the target factor as target(V) for its variables, needed(V) for the outcomes that it must have and
% optional(V) for those that it may; linkable(V); and the studies of split.lp.
% Shows the link, and the outcomes and conditions of each of the four wholes.
#defined target/1. #defined needed/1. #defined optional/1. #defined linkable/1. #defined widest/0.

whole(target; outer; middle; last).
known(outer; middle; last).
1 { takes_from(T,S) : measures(S,_) } 1 :- known(T), not wanted(T).

active(target,V) :- target(V).
outcome(target,V) :- needed(V).
{ outcome(target,V) } :- optional(V).
{ link(V) } :- linkable(V), target(V).

% The outcomes of the target lie in L, or in R beside the link. The outcomes of L' are the proxies.
{ beside(target,V) } :- outcome(target,V).
{ proxy(V) } :- measures(_,V).
{ given(T,V) } :- known(T), measures(_,V).
beside(last,V) :- beside(target,V).
outcome(outer,V) :- outcome(target,V), not beside(target,V).
outcome((middle;last),V) :- proxy(V).
outcome(last,V) :- beside(last,V).
condition(T,V) :- given(T,V).

% With `wanted(last)`, no study need give L' * R: it becomes a new query, under the target's interventions.
{ wanted(last) }.
active(last,V) :- wanted(last), target(V).
active(last,V) :- wanted(last), role(left(middle),V,_).

% A new query with all the outcomes of the target would be no easier.
:- wanted(last), outcome(last,V) : outcome(target,V).

equal(left(target), left(outer)).
equal(right(outer), right(middle)).
equal(left(middle), left(last)).
equal(right(last), right(target)).

% Rows belong to L' and to neither right side, columns to R' and to neither left side.
row(V) :- free(middle,V), free(left(middle),V), not free(right(middle),V), not free(right(target),V).
side(columns).
index(columns,V) :- free(middle,V), free(right(middle),V), not free(left(middle),V), not free(left(target),V).

% Answers with the fewest variables come first. Variables are numbered in a topological order, so the proxies
% that are given up last lie nearest the link.
#heuristic wanted(last). [30000,false]
#heuristic outcome(target,V) : optional(V). [28000,false]
#heuristic beside(target,V) : target(V). [27000,false]
#heuristic proxy(V) : measures(_,V), not sought(V). [3+V,false]
#heuristic given(T,V) : known(T), measures(_,V), not sought(V). [2,false]

% With the fact `widest`, a smallest link comes with all the proxies that it can have, on the two sides in turn.
informs(V) :- widest, linkable(U), edge(U,V).
informs(V) :- informs(U), edge(U,V), not measures(_,U).
sought(V) :- informs(V), measures(_,V).
#heuristic link(V) : widest, linkable(V). [26000@1,false]
#heuristic proxy(V) : sought(V). [25000+V\2,true]
#heuristic given(middle,V) : sought(V). [25001-V\2,true]

#show wanted/1.
#show part(T,V,Role) : role(T,V,Role), whole(T).
#show part(left(T),V,Role) : role(left(T),V,Role), T = (target;middle).
#show part(right(T),V,Role) : role(right(T),V,Role), T = (target;middle).
