% The canonical term of a distribution. Two distributions with one term are equal by do-calculus.
%
% Reads edge(Parent,Child) and confounded(U,V), and for each distribution T:
%   outcome(T,V), condition(T,V), and active(T,V) for the variables that it does not intervene on.
% Derives role(T,V,Role) and free(T,V). equal(S,T) demands that two terms are the same.
#defined edge/2. #defined confounded/2.
#defined outcome/2. #defined condition/2. #defined active/2. #defined equal/2.

% Only the named variables and their active ancestors matter. The ancestors are summed out.
named(T,V) :- outcome(T,V).
named(T,V) :- condition(T,V).
summed(T,U) :- live(T,V), edge(U,V), active(T,U), not named(T,U).
live(T,V) :- named(T,V).
live(T,V) :- summed(T,V).

% Of those, keep the ones whose mechanisms do not cancel when the term is normalised.
kept(T,V) :- outcome(T,V).
kept(T,V) :- outcome(T,U), edge(U,V), live(T,V).
kept(T,V) :- kept(T,U), confounded(U,V), live(T,V).
kept(T,U) :- kept(T,V), confounded(U,V), live(T,U).
kept(T,U) :- kept(T,V), edge(U,V), summed(T,U).
kept(T,V) :- kept(T,U), edge(U,V), summed(T,U), live(T,V).

role(T,V,outcome) :- outcome(T,V).
role(T,V,condition) :- kept(T,V), condition(T,V).
role(T,V,summed) :- kept(T,V), summed(T,V).

% The value of the term depends on these variables.
free(T,V) :- kept(T,V), named(T,V).
free(T,U) :- kept(T,V), edge(U,V), not summed(T,U).

:- equal(S,T), role(S,V,Role), not role(T,V,Role).
:- equal(S,T), role(T,V,Role), not role(S,V,Role).
