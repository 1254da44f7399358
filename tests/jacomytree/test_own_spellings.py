"""Which addresses a page is asked for by, where links spell it in ways that do not all answer."""

from dataclasses import dataclass, field
from random import Random

import pytest

from tests.jacomytree.rig import DO, NAME, key
from vortex_idl.generated.core import CrawlRequest, Seed
from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.model import Address, EntityEdit, Settings
from vortex_idl.rpc.transport import Unreachable
from vortex_jacomytree.crawling.bulk_writer import BulkWriter
from vortex_jacomytree.crawling.own_spellings import MAX_SPELLINGS

HOME, OWN, FOREIGN = "https://www.oak.test/", "https://www.oak.test/lab/", "https://oak.test/lab"
ABOUT, SITEMAP, ELM = HOME + "about", HOME + "sitemap.xml", "https://elm.test/"


@dataclass
class Web:
    rig: object
    pages: dict
    lab: str = OWN
    """The one address at which the lab answers."""
    asked: list = field(default_factory=list)
    """The addresses of the lab that were asked for."""

    def answer(self, page):
        if "/lab" in (url := page.task.url).lower():
            self.asked.append(url)
        if url in self.pages or url == self.lab:
            return {"outcome": "ok", "http_status": 200, **self.pages.get(url, {})}
        return {"outcome": "http_error", "http_status": 404}

    def seed(self, *urls):
        self.rig.core.addSeeds(NAME, [Seed(url=url) for url in urls], DO)
        return self

    def crawl(self, **options):
        self.asked = []
        self.rig.crawl(self.answer, depth=2, sitemaps=True, **options)
        return self.asked

    def crawl_with_restarts(self):
        """Only the file passes from one result to the next."""
        rig = self.rig
        rig.scheduler.start(NAME, CrawlRequest(settings=Settings(depth=2, sitemaps=True)))
        while True:
            rig.restart()
            rig.scheduler.resume_running_crawls()
            crawl = rig.scheduler.crawls[NAME]
            while not (queued := rig.tree.listQueued(NAME, rig.tree.getBacklog(NAME).hosts, 1)):
                crawl.poll_at = 0
                rig.scheduler.tend()
                if NAME not in rig.scheduler.crawls:
                    return self.asked
            done = queued[0], Fetch(task=queued[0].task.id, **self.answer(queued[0]))
            rig.scheduler.store(crawl, lambda reader, done=done: [reader.read(*done)])

    def has_read_lab(self):
        return any(one.captured_at for one in self.rig.pages() if "/lab" in one.url.lower())


@pytest.fixture
def cited(checked):
    """A corpus that knows the lab by an address that does not answer."""
    checked.link(("elm.test/", "oak.test/lab"))
    return checked


def add_rule(rig, prefix, kind, *arguments):
    return rig.core.addRule(NAME, prefix, kind, list(arguments), DO)


@pytest.mark.parametrize(
    ("listed", "in_home", "in_about", "asked"),
    [
        (OWN, [], [], [OWN]),
        (HOME + "lab", [OWN], [], [OWN]),
        (HOME + "lab", [], [OWN], [HOME + "lab", OWN]),
        (OWN, [HOME + "lab"], [], [HOME + "lab", OWN]),
    ],
)
def test_a_sitemap_spells_a_page_unless_a_link_does(cited, listed, in_home, in_about, asked):
    pages = {
        HOME: {"links": [ABOUT, *in_home]},
        ABOUT: {"links": in_about},
        SITEMAP: {"listed": [listed]},
    }
    assert Web(cited, pages).seed(HOME).crawl() == asked


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "own",
    [
        {HOME: {"links": [OWN]}},
        {HOME: {"links": [OWN], "via": "browser"}},
        {HOME: {}, SITEMAP: {"listed": [OWN]}},
    ],
)
def test_within_one_batch_the_sites_own_spelling_wins_in_any_order(checked, own, order):
    web = Web(checked, {ELM: {"links": [FOREIGN]}, **own}).seed(ELM, HOME)
    listing = checked.tree.listQueued
    checked.tree.listQueued = lambda *query: listing(*query)[::order]
    assert web.crawl(batch=100) == [OWN]


def test_a_restart_while_the_wrong_address_waits_loses_no_spelling(cited):
    web = Web(cited, {HOME: {"links": [OWN]}}).seed(HOME, FOREIGN)
    assert web.crawl_with_restarts() == [FOREIGN, OWN]


def test_after_a_restart_a_wrong_link_does_not_displace_the_right_one(checked):
    pages = {HOME: {"links": [OWN]}, ABOUT: {"links": [FOREIGN]}}
    assert Web(checked, pages).seed(HOME, ABOUT).crawl_with_restarts()[-1] == OWN


def test_a_batch_that_could_not_be_stored_loses_no_spelling(cited, monkeypatch):
    def fail_once(_):
        monkeypatch.undo()
        raise Unreachable("The store has gone away.")

    class Failing(Web):
        def answer(self, page):
            if page.task.url == FOREIGN and not self.asked:
                monkeypatch.setattr(BulkWriter, "finish", fail_once)
            return super().answer(page)

    web = Failing(cited, {HOME: {"links": [OWN]}}).seed(HOME, FOREIGN)
    assert web.crawl() == [FOREIGN, FOREIGN, OWN]


@pytest.mark.parametrize("foreign", ["oak.test/lab", "oak.test/LAB"])
@pytest.mark.parametrize(
    ("rule", "link", "lab"),
    [
        (("ignore-case",), HOME + "Lab/", HOME + "Lab/"),
        (("drop-params", "from"), OWN + "?from=menu", OWN + "?from=menu"),
        (("redirector", "to"), f"{HOME}go?to={OWN}", OWN),
    ],
)
def test_a_link_spells_the_page_that_an_exception_leads_it_to(checked, foreign, rule, link, lab):
    checked.link(("elm.test/", foreign))
    add_rule(checked, "oak.test/go" if "to" in rule else "oak.test", *rule)
    web = Web(checked, {HOME: {"links": [link]}}, lab).seed(HOME)
    assert web.crawl()[-1] == lab and web.has_read_lab()


def test_a_foreign_link_that_comes_later_hides_no_page_behind_an_exception(checked):
    pages = {HOME: {"links": [HOME + "Lab"]}, "https://pine.test/": {"links": [FOREIGN]}}
    web = Web(checked, pages, HOME + "Lab").seed(HOME, "https://pine.test/")
    add_rule(checked, "oak.test", "ignore-case")
    assert web.crawl()[-1] == web.lab


def test_an_address_goes_with_the_exception_that_led_to_it(cited):
    add_rule(cited, "oak.test", "ignore-case")
    web = Web(cited, {HOME: {"links": [HOME + "Lab"]}}, HOME + "Lab").seed(HOME)
    cited.crawl(web.answer, depth=0)
    assert cited.rows("SELECT url FROM spellings") == [(web.lab,)]
    cited.core.removeRule(NAME, "oak.test", "ignore-case", DO)
    assert cited.rows("SELECT url FROM spellings") == []


def test_a_redirect_spells_a_page_that_has_failed(cited):
    pages = {HOME: {"links": [ABOUT]}}
    pages[ABOUT] = {"outcome": "redirect", "http_status": 301, "location": OWN}
    assert Web(cited, pages).seed(HOME, FOREIGN).crawl() == [FOREIGN, OWN]


def test_an_address_that_only_leads_to_the_home_page_is_not_the_last_word(cited):
    pages = {HOME: {"links": [ABOUT]}, ABOUT: {"links": [OWN]}}
    pages[FOREIGN] = {"outcome": "redirect", "http_status": 301, "location": HOME}
    web = Web(cited, pages).seed(HOME, FOREIGN)
    assert web.crawl() == [FOREIGN, OWN] and web.has_read_lab()


def test_a_seed_that_is_spelled_wrong_hides_no_page(checked):
    checked.link(("www.oak.test/", "www.oak.test/lab/"))
    assert Web(checked, {HOME: {"links": [OWN]}}).seed(HOME, FOREIGN).crawl() == [FOREIGN, OWN]


def test_a_wrong_seed_and_a_wrong_link_hide_no_page_that_an_earlier_wave_read(checked):
    web = Web(checked, {HOME: {"links": [HOME + "lab", OWN]}}).seed(HOME, FOREIGN)
    assert web.crawl()[-1] == OWN
    checked.tree.startWave(NAME, "later")
    assert web.crawl()[-1] == OWN and web.has_read_lab()


def test_a_link_spells_a_page_that_only_an_exception_had_led_a_seed_to(checked):
    web = Web(checked, {HOME: {"links": [ABOUT]}, ABOUT: {"links": [OWN]}}).seed(HOME)
    add_rule(checked, "oak.test", "ignore-case")
    assert web.seed(HOME + "Lab").crawl() == [HOME + "Lab", OWN]


def test_a_seed_that_cannot_connect_is_read_as_before_in_the_next_wave(checked):
    pages = {HOME: {"links": [OWN]}, FOREIGN: {"outcome": "tls", "http_status": None}}
    web = Web(checked, pages).seed(HOME, FOREIGN)
    assert web.crawl() == [FOREIGN, OWN]
    checked.tree.startWave(NAME, "later")
    assert web.crawl() == [FOREIGN, OWN]


def test_a_start_page_that_a_file_spelled_with_no_path_is_asked_for_again(checked):
    pages = {ABOUT: {"links": [HOME]}, HOME: {"links": [OWN]}}
    pages["http://oak.test"] = {"outcome": "timeout", "http_status": None}
    web = Web(checked, pages).seed(ABOUT)
    start = Address(key=key("oak.test"), url="http://oak.test")
    checked.core.editWebEntities(NAME, [EntityEdit(ids=[1], add_start_pages=[start])], DO)
    assert web.crawl() == [OWN]


def test_a_visit_that_resumes_asks_for_a_gone_page_by_its_new_spelling(cited):
    web = Web(cited, {HOME: {"links": [ABOUT]}, ABOUT: {"outcome": "timeout", "http_status": None}})
    assert web.seed(HOME, FOREIGN).crawl() == [FOREIGN]
    web.pages[ABOUT] = {"links": [OWN]}
    assert web.crawl() == [OWN]


@pytest.mark.parametrize("is_new_wave", [False, True])
def test_a_page_that_has_moved_to_another_spelling_is_not_gone(checked, is_new_wave):
    web = Web(checked, {HOME: {"links": [FOREIGN]}}, FOREIGN).seed(HOME)
    assert web.crawl() == [FOREIGN]
    web.pages, web.lab = {HOME: {"links": [OWN]}}, OWN
    if is_new_wave:
        checked.tree.startWave(NAME, "later")
    assert web.crawl(recrawl=not is_new_wave) == [FOREIGN, OWN] and web.has_read_lab()


def test_a_page_is_asked_for_a_few_times_at_most(checked):
    links = [f"{OWN}?PHPSESSID={number}" for number in range(20)]
    asked = Web(checked, {HOME: {"links": links}}).seed(HOME).crawl()
    assert len(asked) == len(set(asked)) == MAX_SPELLINGS


def test_a_refusal_is_not_tried_under_another_spelling(checked):
    pages = {HOME: {"links": [FOREIGN, OWN]}}
    pages[FOREIGN] = {"outcome": "http_error", "http_status": 403}
    assert Web(checked, pages).seed(HOME).crawl() == [FOREIGN]


@pytest.mark.parametrize("seed", range(8))
def test_a_page_is_read_if_any_link_of_its_site_spells_it_right(checked, seed):
    random = Random(seed)
    wrong = [FOREIGN, HOME + "lab", "http://www.oak.test/lab/"]
    inner = [f"{HOME}{name}" for name in "abc"]
    links = {url: random.sample(wrong, random.randrange(3)) for url in (HOME, ELM, *inner)}
    links[HOME] += inner
    links[random.choice([HOME, *inner])].append(OWN)
    web = Web(checked, {url: {"links": random.sample(to, len(to))} for url, to in links.items()})
    web.seed(*random.sample([HOME, ELM], 2), *random.sample(wrong, random.randrange(2)))
    asked = web.crawl(batch=random.choice([1, 2, 100]))
    assert web.has_read_lab() and len(asked) == len(set(asked))
