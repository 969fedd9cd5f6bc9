% Exact cover of a query's variables by known c-factors (line 10 of Algorithm 1).
%
% Reads variable(V), and c_factor(F), holds(F,V), price(F,Price) for each factor. Alone it takes these as
% facts; with factorization.lp it also chooses the projection. Shows used(F), cheapest cover last.
#defined variable/1. #defined c_factor/1. #defined holds/2. #defined price/2. #defined partial/0.

{ used(F) } :- c_factor(F).

% Each variable lies in exactly one factor. With the fact `partial`, as few as need be are left as gaps.
{ gap(V) } :- partial, variable(V).
:- variable(V), #count { F : used(F), holds(F,V); none : gap(V) } != 1.
#heuristic gap(V) : partial, variable(V). [1,false]

% A factor has a price if its formula inverts a matrix.
#minimize { Price,F : used(F), price(F,Price) }.

#show used/1.
#show gap/1.
