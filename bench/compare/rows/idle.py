"""What the API server holds once it has used both models and has nothing to do."""

from compare import data, load, product
from compare.api import Collection
from compare.options import Options
from compare.table import Table


def run(options: Options, table: Table) -> None:
    corpus = options.corpus(200)
    with product.fresh({}) as rankloop:
        Collection(rankloop.api).create().publish(corpus.documents())
        load.searches(rankloop.api, [query.text for query in data.known_item_queries(corpus, 10)])
        rankloop.settle()
        table.at_most("resident MB", rankloop.megabytes("api", "VmRSS"), 300)
