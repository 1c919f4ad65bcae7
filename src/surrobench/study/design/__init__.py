"""One run that ends in a design: `optimise`, and `Optimiser` for those who run the solver.

plan       the command's arguments, checked
known      the calls that the folder already holds, and which of them the budget is charged for
slots      where a call is made: here, in a process or on a cluster
search     hand out designs as slots come free
record     the run's journal and manifest
thinning   a model's share of a great many calls
best       the front, and the design that is picked from it
stopping   whether further calls are likely to gain much
run        all of these in order
optimiser  ask and tell, in the user's units
"""
