def test_pages_are_filtered_by_outcome(site, demo):
    entity = demo.entity("wadertrust.example")
    read = site.get(f"entities/{entity.id}/pages/", show="read")
    assert read.column(3) == ["Read"] * entity.crawled_pages != []


def test_a_page_shows_its_own_text_and_links(site, demo):
    page = demo.pages("wadertrust.example", outcome="ok", with_text=True)[2]
    shown = site.get("page/", url=page.url)
    assert shown.texts("//*[@class='page-text']") == [" ".join(page.text.split())]
    assert len(shown.column(1, "out")) == len(demo.links(source=page.url)) > 0
    site.get("page/", url="http://wadertrust.example/never-seen", expect=404)


def test_a_link_is_added_to_a_page_and_removed(site, demo):
    source, target = "http://wadertrust.example/", "http://unseen.example/"
    site.post("page/link/", source=source, target=target, anchor="by hand")
    assert [link.anchor for link in demo.links(source, target)] == ["by hand"]
    site.post("page/link/", source=source, remove=target)
    assert len(demo.links(source, target)) == 0
