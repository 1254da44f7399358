"""The work that is timed. Each part starts on an empty corpus, and yields each piece with its name.

What a part does between two pieces is not timed.
"""

import io
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from tests.benchmarks.measure import agree, command
from tests.benchmarks.squares.repeats import fill_history, fill_waves
from tests.web.visitor import Visitor
from vortex_client import Corpus, Seed
from vortex_core.rules import read_rule
from vortex_idl.generated.model import Intent
from vortex_idl.rpc.clients import tree_client
from vortex_jacomytree.wave_names import MAX_WAVES

# How many waves or steps are made one by one, and timed, on top of those that are there.
FURTHER = 20


@dataclass
class Bench:
    corpus: Corpus
    site: Visitor
    size: int
    folder: Path
    whole: bool

    @cached_property
    def urls(self):
        """Core remembers the last 50,000 sites. No round may find its own there from another."""
        return [f"https://{self.corpus.name}{self.size}-{n}.example/" for n in range(self.size)]

    def seeds(self):
        """Each has a tag value of its own."""
        return [
            Seed(url=url, name=f"Site {n}", tags={"own": [f"v{n}"]})
            for n, url in enumerate(self.urls)
        ]

    def add(self):
        return self.corpus.add(self.seeds()).change.entities

    def links(self):
        return "".join(f"{url}a/b,{self.urls[n // 2]}\n" for n, url in enumerate(self.urls))

    def screen(self, name, path, **query):
        return f"screen: {name}", partial(self.site.get, path, **query)

    def count(self, status="IN"):
        return self.corpus.status().by_status.get(status, 0)


def calls(bench):
    corpus, urls, table = bench.corpus, bench.urls, bench.folder / "entities.csv"
    yield "add seeds, each with a name and a tag value", partial(corpus.add, bench.seeds())
    ids = [entity.id for entity in corpus.entities(status="IN")]
    yield "add them again", partial(corpus.add, bench.seeds())
    corpus.import_links(io.StringIO(bench.links()))
    yield "set a status", lambda: corpus.edit(ids, status="UNDECIDED")
    yield "undo the status", corpus.undo
    yield "tag, by URL", lambda: corpus.edit(urls, add_tags="camp=for")
    each = {id: {"name": f"N{id}", "home_page": f"{urls[0]}{id}"} for id in ids}
    yield "give each its own name and home page", lambda: corpus.edit_each(each)
    yield "export entities", lambda: corpus.export("entities", table)
    yield "export the graph", lambda: corpus.export("entity-graph", bench.folder / "graph.json")
    yield "split every site by a rule", lambda: corpus.add_rule("*", "path-1")
    agree("the parts split off", bench.count("DISCOVERED") >= bench.size, True)
    yield "undo the rule", corpus.undo
    yield "delete", lambda: corpus.delete(ids)
    yield "undo the deletion", corpus.undo
    yield "redo it", corpus.redo
    yield "import entities", lambda: corpus.import_entities(table)
    agree("the imported entities", bench.count(), bench.size)
    yield "import them again", lambda: corpus.import_entities(table)
    yield "undo the import", corpus.undo


def links(bench):
    """Its sites are new. After their seeds, Core would still know all of a short list's."""
    corpus, table = bench.corpus, io.StringIO(bench.links())
    yield "import links, each from a site of its own", partial(corpus.import_links, table)
    agree("the sites", bench.count("DISCOVERED"), bench.size)
    yield "undo that", partial(corpus.revert, corpus.history(everything=True)[0].id)
    agree("the sites left", bench.count("DISCOVERED"), 0)


def prefixes(bench):
    corpus, urls = bench.corpus, bench.urls
    first, *others = bench.add()
    yield "merge", lambda: corpus.merge(others, first)
    agree("the merged prefixes", len(corpus.entity(first).prefixes), bench.size)
    yield "show an entity with that many prefixes", lambda: corpus.entity(first)
    yield bench.screen("that entity", f"entities/{first}/")
    yield bench.screen("its tree", f"entities/{first}/tree/")
    yield bench.screen("its evidence", f"entities/{first}/evidence/")
    yield bench.screen("its history", f"entities/{first}/history/")
    yield "split one part off", lambda: corpus.split(f"{urls[1]}a")
    corpus.undo()
    yield "undo the merge", corpus.undo
    sections = [f"{url}a" for url in urls]
    yield "add prefixes to one entity", lambda: corpus.add_prefix(first, sections)
    yield "split half of them off", lambda: corpus.create(sections[::2], move=True)
    yield "remove the others", lambda: corpus.remove_prefix(first, sections[1::2])
    yield "take every other entity's prefix", lambda: corpus.add_prefix(first, urls, move=True)
    agree("the entities left", bench.count(), 2)
    starts = [f"{urls[0]}{number}" for number in range(bench.size)]
    yield "add start pages to one entity", lambda: corpus.edit(first, add_start_pages=starts)
    yield "remove them", lambda: corpus.edit(first, remove_start_pages=starts)
    yield "add links from one page", lambda: corpus.add_links(urls[0], starts)
    yield "remove those", lambda: corpus.remove_links(urls[0], starts)


def commands(bench):
    def vortex(*words, **options):
        words = *words, "--corpus", bench.corpus.name
        return partial(command, bench.corpus.vortex.data, *words, **options)

    seeds, codes = bench.folder / "seeds.csv", bench.folder / "codes.csv"
    rows = (f"Site {n},{url},v{n % 5}\n" for n, url in enumerate(bench.urls))
    seeds.write_text("name,url,camp\n" + "".join(rows))
    yield "add", vortex("add", "-f", seeds, "--name-column", "name", "--tag-column", "camp")
    ids = [str(entity.id) for entity in bench.corpus.entities(status="IN")]
    listed = "\n".join(ids)
    yield "entity list", vortex("entity", "list", "--limit", 0)
    yield "entity set, with arguments", vortex("entity", "set", *ids, "--untag", "camp=v1")
    yield "entity merge", vortex("entity", "merge", "-", "--into", ids[0], input=listed)
    yield "entity show", vortex("entity", "show", ids[0])
    yield "undo", vortex("undo")
    rows = (f"{id},{coder},side,{int(id) % 3}\n" for id in ids for coder in ("ann", "bo"))
    codes.write_text("entity,coder,category,value\n" + "".join(rows))
    yield "import codes", vortex("import", "codes", codes)
    yield "reconcile", vortex("reconcile", "side", "--unanimous")
    yield "entity delete", vortex("entity", "delete", "-", input=listed)
    agree("the entities left", bench.count(), 0)
    yield "stoplist add", vortex("stoplist", "add", "-f", seeds)
    yield "stoplist list", vortex("stoplist", "list")


def screens(bench):
    site, text = bench.site, "\n".join(bench.urls)
    yield "preview seeds", partial(site.post, "add/preview/", text=text)
    yield "add them", partial(site.post, "add/save/", text=text)
    ids = [str(entity.id) for entity in bench.corpus.entities(status="IN")]
    ticked = {"id": ",".join(ids)}
    yield bench.screen("entities", "entities/")
    yield "set a status", partial(site.post, "entities/edit/", ticked, set_status="UNDECIDED")
    yield bench.screen("the review", "review/")
    yield "decide on all", partial(site.post, "review/decide/", ticked, status="IN")
    yield "tag", partial(site.post, "entities/edit/", ticked, tagging="add", value="x")
    yield "preview a merge", partial(site.post, "entities/merge/", ticked, into=ids[0])
    yield "delete", partial(site.post, "entities/delete/", ticked, confirmed=1)
    agree("the entities left", bench.count(), 0)
    yield bench.screen("the history of these steps", "history/")
    yield "undo", partial(site.post, "history/undo/", step=bench.corpus.history()[0].id)
    yield bench.screen("the history of one entity", f"entities/{ids[-1]}/history/")


def tags(bench):
    corpus, ids = bench.corpus, bench.add()
    yield "list the values", corpus.categories
    yield bench.screen("tags", "tags/")
    yield bench.screen("quick tagging", "tags/quick/", category="own")
    yield bench.screen("entities", "entities/")
    yield bench.screen("an entity", f"entities/{ids[0]}/")
    yield bench.screen("export", "export/")
    values = {"own": [f"v{number}" for number in range(bench.size)]}
    yield "filter by them all", lambda: len(corpus.entities(tag=values))
    yield "give one entity them all", lambda: corpus.edit(ids[0], add_tags=values)
    yield "take them away", lambda: corpus.edit(ids[0], remove_tags=values)
    yield "rename the category", lambda: corpus.rename_category("own", "other")
    yield "delete it", lambda: corpus.delete_category("other")
    yield "undo that", corpus.undo


def rules(bench):
    corpus, urls = bench.corpus, bench.urls
    # Users add rules one by one, which would take hours. So these go straight to JacomyTree.
    kinds = ("path-1", []), ("drop-params", ["ref"])
    many = [read_rule(url, *kinds[number % 2]) for number, url in enumerate(urls)]
    tree = tree_client(partial(corpus.vortex._folder.locate, "jacomytree"))
    tree.setRules(corpus.name, many, [], {}, Intent())
    tree.close()
    yield "look a URL up", lambda: corpus.lookup(urls[0])
    yield "add a seed under each", lambda: corpus.add([f"{url}a/b?ref=1" for url in urls])
    yield "list them", corpus.rules
    yield bench.screen("rules", "rules/")
    yield "add one more", lambda: corpus.add_rule("other.example", "page")
    yield "undo that", corpus.undo


def waves(bench):
    corpus = bench.corpus
    most = min(MAX_WAVES, bench.size // (10 if bench.whole else 100))
    count = fill_waves(corpus, bench.folder / "waves", most - FURTHER) + FURTHER
    first, *others = (entity.id for entity in corpus.entities(status="IN"))

    def start():
        for number in range(FURTHER):
            corpus.start_wave(f"further {number}")
            corpus.import_links(io.StringIO(f"site1.test/new,further{number}.test\n"))

    yield f"start {FURTHER} more, each with a link of its own", start
    agree("the waves", len(corpus.status().waves), count)
    yield "list them", corpus.waves
    yield bench.screen("waves", "waves/")
    yield bench.screen("the overview", "")
    yield bench.screen("a page in each", "page/waves/", url="site2.test")
    yield (
        "export them all",
        lambda: corpus.export("entity-graph", bench.folder / "w.gexf", wave="all"),
    )
    written = (bench.folder / "w.gexf").read_text()
    agree("the kinds", [f'"{w}"' in written for w in ("seen", "absent", "unknown")], [True] * 3)
    yield "merge", lambda: corpus.merge(others, first)
    yield "undo the merge", corpus.undo
    yield "delete one", lambda: corpus.delete_wave("w2")
    yield "check", lambda: agree("the faults", corpus.check(), [])


def history(bench):
    corpus = bench.corpus
    first, second = corpus.add(["a.example", "b.example"]).change.entities
    early, seen = corpus.edit(second, status="OUT").step, corpus.as_seen()
    fill_history(corpus, bench.folder, first, bench.size)
    corpus.status()  # It opens the new file.

    def edit():
        for number in range(FURTHER):
            corpus.edit(first, name=f"Further name {number}")

    yield f"make {FURTHER} more steps, all on one entity", edit
    yield "list them all", lambda: list(corpus.history())
    yield bench.screen("the history", "history/")
    yield bench.screen("that entity's history", f"entities/{first}/history/")
    yield "edit it as seen before them", lambda: seen.edit(first, status="OUT")
    yield "undo an early step", lambda: corpus.revert(early)
    yield "export the methods", lambda: corpus.export("methods", bench.folder / "methods.md")


PARTS = {
    part.__name__: part
    for part in (calls, links, prefixes, commands, screens, tags, rules, waves, history)
}
