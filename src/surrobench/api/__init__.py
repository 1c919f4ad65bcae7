"""What `import surrobench` offers: each function joins the layers below.

named    a problem or a surrogate by its name
studies  run a study, or compare surrogates on a table
design   one run that ends in a design
reports  open a results folder, and write its report
gate     freeze a study's scores, and check against them
"""

from surrobench.api.gate import baseline
from surrobench.api.reports import kept_ranking, rebuilt, reported
from surrobench.api.studies import located

__all__ = ["baseline", "kept_ranking", "located", "rebuilt", "reported"]  # for the commands
