% The latent projections that can differ in their formulas. Use with size.lp.
%
% Reads the graph; variable(V) for the variables of the query's term and queried(V) for those that it names;
% and for each study S, measures(S,V), selects(S,V) and spans(S,V), cut down to the ancestors of the query and
% of what S selects on. Shows chosen(V), the variables that are kept beside the queried ones.
#defined edge/2. #defined confounded/2. #defined variable/1. #defined queried/1.
#defined measures/2. #defined selects/2. #defined spans/2.

choosable(V) :- measures(_,V), not queried(V).
dropped(S,V) :- spans(S,V), not measures(S,V), not selects(S,V).
dropped(S,V) :- measures(S,V), not chosen(V), not queried(V).

% Tian's algorithm reads only the c-factors of a study that hold the query's variables or lead to selection.
selecting(S,V) :- selects(S,V).
selecting(S,U) :- selecting(S,V), edge(U,V), spans(S,U).
read(S,V) :- selecting(S,V).
read(S,V) :- variable(V), spans(S,V).
read(S,V) :- read(S,U), confounded(U,V), spans(S,V).
read(S,U) :- read(S,V), confounded(U,V), spans(S,U).
read(S,U) :- read(S,V), edge(U,V), dropped(S,U).
read(S,V) :- read(S,U), edge(U,V), dropped(S,U), spans(S,V).

% To keep a variable that is neither in these factors nor a parent of them would change no formula.
matters(V) :- read(S,V), measures(S,V).
matters(U) :- read(S,V), edge(U,V), measures(S,U).
:- chosen(V), not matters(V).
