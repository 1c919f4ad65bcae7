"""What `import surrobench` offers: each function joins the layers below.

named    a problem or a surrogate by its name
studies  run a study
fit      compare surrogates on a table or a solver
design   one run that ends in a design
reports  open a results folder, and write its report
gate     freeze a study's scores, and check against them
"""
