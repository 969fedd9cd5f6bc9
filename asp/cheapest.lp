% The cheapest set of items. The caller adds a clause for each set that it has found to suffice or to fail.
%
% Reads cost(Item,Cost), and clash(Item,Other) for two items that may not both be chosen.
% Shows chosen(Item), cheapest set last.
#defined cost/2. #defined clash/2.

{ chosen(Item) } :- cost(Item,_).

:- clash(Item,Other), chosen(Item), chosen(Other).

#minimize { Cost,Item : chosen(Item), cost(Item,Cost) }.

#show chosen/1.
