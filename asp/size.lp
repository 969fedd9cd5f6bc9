% Measures a chosen set, so that one grounded program can be asked for the sets of each size.
%
% Reads choosable(V), and chooses among them. size_from(N) holds if at least N are chosen: assume it for N
% and deny it for N+1 to get the sets of size N. Shows chosen(V).
#defined choosable/1.

{ chosen(V) } :- choosable(V).

{ size_from(1..Most) } :- Most = #count { V : choosable(V) }.
:- size_from(N), N > 1, not size_from(N-1).
:- #sum { 1,V : chosen(V); -1,N : size_from(N) } != 0.

#show chosen/1.
