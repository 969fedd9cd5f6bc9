% One set of proxies and an outside study of their errors (Theorem 1). Use with term.lp and split.lp.
%
% Finds a split main = L * R in which another study gives L = P(proxies | link, ...), so that
% R = L^+ * main: the main study as if it had measured the link in place of the proxies.
% Reads main(S), linkable(V), and the studies of split.lp. Shows the link and the terms main, L and R.
#defined main/1. #defined linkable/1.

whole(main).
takes_from(main,S) :- main(S).
1 { takes_from(errors,S) : measures(S,_), not main(S) } 1.

{ link(V) } :- linkable(V).
{ proxy(V) } :- main(S), measures(S,V).
{ beside(main,V) } :- main(S), measures(S,V), not proxy(V).
outcome((main;errors),V) :- proxy(V).
outcome(main,V) :- beside(main,V).

{ given(V) } :- measures(S,V), not main(S).
condition(errors,V) :- given(V).
equal(left(main), errors).
:- link(V), not free(errors,V).

row(V) :- free(errors,V), not free(right(main),V).

% Answers that keep the most of the main study come first.
#heuristic beside(main,V) : main(S), measures(S,V). [3,true]
#heuristic proxy(V) : main(S), measures(S,V). [2,false]

#show part(T,V,Role) : role(T,V,Role), T = (main; errors; right(main)).
