% C-factorization of a query over its candidate projections (Eq. 2 of the paper).
%
% Reads the query's graph:
%   variable(V), edge(Parent,Child), confounded(U,V), queried(V) for the outcomes,
% and the factors that some source gives:
%   factor(F,First), keeps(F,V), sums(F,V), where First is any one variable of F.
% An answer set is a latent projection, dropped(V), with the factors that are c-factors of it, c_factor(F).
#defined variable/1. #defined edge/2. #defined confounded/2. #defined queried/1.
#defined factor/2. #defined keeps/2. #defined sums/2.

% Only a variable that some factor sums out is worth dropping.
{ dropped(V) } :- sums(_,V), not queried(V).

% A projection ties confounded variables together, and a dropped variable to its children.
tied(U,V) :- confounded(U,V), variable(U), variable(V).
tied(U,V) :- edge(U,V), dropped(U), variable(V).
tied(V,U) :- tied(U,V).

holds(F,V) :- keeps(F,V).
holds(F,V) :- sums(F,V).

% Follow the ties from the first variable of each factor, up to one step outside it.
reached(F,V) :- factor(F,V).
reached(F,V) :- reached(F,U), holds(F,U), tied(U,V).

% A c-factor is exactly one component of the ties, and sums out exactly its dropped variables.
misfit(F) :- reached(F,V), not holds(F,V).
misfit(F) :- holds(F,V), not reached(F,V).
misfit(F) :- keeps(F,V), dropped(V).
misfit(F) :- sums(F,V), not dropped(V).
c_factor(F) :- factor(F,_), not misfit(F).

#show dropped/1.
#show c_factor/1.
