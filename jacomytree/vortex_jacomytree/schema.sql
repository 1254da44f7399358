-- The corpus file, format version 2. docs/storage.md explains it.

-- 'key_version' is the version of the key format. 'name' is the corpus's name as it was typed, and
-- is there only if that differs from the slug that names the file. 'current_wave' is a wave's id.
-- 'changed_at' is the time of the last transaction that changed something.
-- 'rereadings' rises whenever stored documents are read again. A row 'rereading WAVE SCOPE' stands
-- for a rereading that has not ended.
-- 'last_unrecorded_entity' is the highest id that an entity had in format 1, after an upgrade.
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- The rounds of observation. Ids rise with age and are never used twice. No wave has the id 0.
CREATE TABLE waves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    date TEXT,  -- YYYY-MM-DD. This and the next two are NULL for a wave of the live web
    archive TEXT,
    window_days INTEGER
);
INSERT INTO waves (id, name, started_at) VALUES (1, 'first', CAST(strftime('%s', 'now') AS INTEGER));
INSERT INTO meta VALUES ('current_wave', 1);

-- ------------------------------------------------------------------ What the web gave

-- Every URL met in any wave, under its plain key: the key before any exception.
CREATE TABLE stored_pages (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    written TEXT NOT NULL,  -- the address; '' if `form` spells it from the key
    form INTEGER            -- the sum of 1 for 'www.', 2 for http and 4 for a final slash; or NULL
);

-- The same pages, as id, key and url. In the key h:org|h:oak|p:lab|, `cut` is where the host ends.
-- Its labels become the JSON ["org","oak"], are picked in reverse as [null,null,"oak","org"], and
-- are joined as oak.org. The rest of the key becomes /lab. See page_urls.py.
-- SQLite copies a whole view for `IN (SELECT id FROM pages)`, and may do so for `LEFT JOIN pages`.
-- Use the table there, or a subquery for each row.
CREATE VIEW pages AS SELECT id, key, iif(form IS NULL, written,
    iif(form & 2, 'http://', 'https://') || iif(form & 1, 'www.', '')
    || replace(trim(ltrim(json_extract(
        '["' || replace(substr(key, 3, cut - 3), '|h:', '","') || '"]',
        '$[3]', '$[2]', '$[1]', '$[0]'
    ), '[null,'), '"]'), '","', '.')
    || replace(replace(substr(key, cut, length(key) - cut), '|p:', '/'), '|q:', '?')
    || iif(form & 4, '/', '')
) AS url FROM (SELECT *, instr(key || 'p:', '|p:') AS cut FROM stored_pages);

-- The entity that owns each page's key, which spares the opening a walk of every key. It follows
-- from the prefixes, and is worked out again if it is emptied.
CREATE TABLE owners (
    block INTEGER PRIMARY KEY,  -- of 1,000 page ids
    entities BLOB NOT NULL      -- zlib of little-endian int32; -1 where there is no page
);

-- An exception makes `page` another name for `target`.
CREATE TABLE renames (page INTEGER PRIMARY KEY, target INTEGER NOT NULL);

-- Pages that nobody named, which exist only as the targets of renames.
CREATE TABLE derived (page INTEGER PRIMARY KEY);

-- The pages met in each wave. A wave also shows start pages, the ends of manual links, and the
-- pages that exceptions rename any of those to.
CREATE TABLE wave_pages (
    wave INTEGER,
    block INTEGER,       -- of 4,096 page ids
    bits BLOB NOT NULL,  -- 512 bytes: a bit for each id, the lowest bit of a byte first
    PRIMARY KEY (wave, block)
) WITHOUT ROWID;

-- How a wave spells a page's address, where another wave has since changed it.
CREATE TABLE former_urls (
    page INTEGER, wave INTEGER, url TEXT NOT NULL, PRIMARY KEY (page, wave)
) WITHOUT ROWID;

-- The addresses to try before a page is given up, where its entity spells it in another way than
-- the stored one. They go once the page is read. See crawling/own_spellings.py.
CREATE TABLE spellings (
    page INTEGER,
    url TEXT,
    through_exception INTEGER NOT NULL,   -- it may be the page's only while an exception says so
    asked_in INTEGER NOT NULL DEFAULT 0,  -- the last iteration that asked for it
    PRIMARY KEY (page, url)
) WITHOUT ROWID;

-- A page's links of one origin, in one wave.
CREATE TABLE links (
    source INTEGER,
    wave INTEGER,  -- 0 for manual links, which count in every wave
    origin TEXT,   -- 'manual', 'crawl' or 'import'
    link_set INTEGER NOT NULL,
    imports TEXT,  -- which import added which of them: see memory/import_marks.py
    PRIMARY KEY (source, wave, origin)
) WITHOUT ROWID;
CREATE INDEX links_manual ON links (source) WHERE wave = 0;
-- To load one of many waves without reading them all. A corpus of one wave pays nothing for it.
CREATE INDEX links_later ON links (wave, source, origin, link_set) WHERE wave > 1;

-- Rows of `links` may share a set, but only if they have the same source. No set is empty.
CREATE TABLE link_sets (
    id INTEGER PRIMARY KEY,
    targets BLOB NOT NULL,  -- little-endian uint32: page id * 2, plus 1 if nofollow
    date INTEGER NOT NULL,  -- when the first link was first seen
    places BLOB             -- a byte for each link, as in memory/places.py; NULL if all are unknown
);

-- The rest of a set, if it has any. It lies apart, since opening a corpus reads all of `link_sets`.
CREATE TABLE link_details (
    id INTEGER PRIMARY KEY,  -- that of its set
    details BLOB NOT NULL    -- zlib of JSON [anchors, dates], or [anchors, dates, sentences]; a list
                             -- is empty if it says nothing
);

-- The last attempt at each page in each wave, and the wave's capture of it. A failure leaves the
-- capture, unless the page is gone. Each wave repeats this row, so all that is large lies elsewhere.
CREATE TABLE fetches (
    wave INTEGER,
    page INTEGER,
    outcome TEXT NOT NULL,
    http_status INTEGER,
    detail TEXT NOT NULL,
    fetched_at INTEGER NOT NULL,
    iteration INTEGER NOT NULL,
    redirect INTEGER,     -- the page that it redirects to, or is a copy of
    is_alias INTEGER NOT NULL DEFAULT 0,
    captured_at INTEGER,  -- this and `content` are NULL if there is no capture
    content INTEGER,
    text INTEGER,
    link_edits INTEGER NOT NULL DEFAULT 0,  -- how often links were taken from the capture since
    digest INTEGER,       -- of the capture's content: see crawling/canonicals.py
    canonical INTEGER,    -- the page that the capture's rel=canonical names
    PRIMARY KEY (wave, page)
) WITHOUT ROWID;
CREATE INDEX fetches_redirect ON fetches (wave, redirect, is_alias) WHERE redirect IS NOT NULL;
CREATE INDEX fetches_canonical ON fetches (wave, canonical) WHERE canonical IS NOT NULL;

-- What a capture found. The captures of one page share a row for as long as the page is unchanged.
CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    via TEXT NOT NULL,
    title TEXT,
    language TEXT,
    etag TEXT,
    last_modified TEXT,
    needs_javascript INTEGER NOT NULL,
    links_cut INTEGER NOT NULL,
    listed TEXT,      -- for a sitemap or a feed: a JSON array of pages
    media_type TEXT,  -- NULL for a page that was read in format 1
    document INTEGER,
    rendered INTEGER,  -- another document: what a browser made of the first. Never kept without it
    headers BLOB,     -- zlib of UTF-8; kept only with a document
    omitted TEXT,     -- what else was cut or rejected, if anything: a JSON object of numbers
    fingerprints BLOB  -- of the links whose place is in doubt: see crawling/repetition.py
);
CREATE INDEX contents_document ON contents (document, media_type) WHERE document IS NOT NULL;
CREATE INDEX contents_rendered ON contents (rendered) WHERE rendered IS NOT NULL;

-- The sites that each wave has fetched from, for crawling/repetition.py.
CREATE TABLE sites (
    wave INTEGER,
    site TEXT,                         -- the key of a host
    pages INTEGER NOT NULL DEFAULT 0,  -- how many captures it had when its places were last settled
    changed INTEGER NOT NULL,          -- how many fetches have been stored since
    repeated BLOB,                     -- the fingerprints that were repeated then, as uint32
    PRIMARY KEY (wave, site)
) WITHOUT ROWID;

-- Responses' bodies as they were served, once for each content.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    sha256 BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    stored_size INTEGER NOT NULL,  -- the length of `body`
    body BLOB NOT NULL             -- one zstd frame
);
CREATE INDEX documents_sizes ON documents (id, stored_size);

-- The entries of the search index: one for each text that a page has in any wave.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    page INTEGER NOT NULL,
    digest INTEGER NOT NULL,  -- equal for equal texts
    declared TEXT NOT NULL,   -- its language, as the page gives it; 'und' if it gives none
    guessed TEXT NOT NULL,    -- and as its stop words do
    title_length INTEGER NOT NULL,
    body_length INTEGER NOT NULL,  -- in characters
    title TEXT NOT NULL,
    body INTEGER NOT NULL,    -- texts with the same digest and body_length share one
    main_text INTEGER,        -- this and the rest are as in `Fetch`, in crawl.thrift
    published TEXT,
    author TEXT,
    description TEXT,
    detected_language TEXT,
    extractor TEXT,           -- NULL if no main text was looked for, or that failed
    language_detector TEXT,
    main_length INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX texts_digest ON texts (digest, page);
CREATE INDEX texts_main_text ON texts (main_text) WHERE main_text IS NOT NULL;

-- Main texts, once for each content.
CREATE TABLE main_texts (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    bands BLOB NOT NULL,  -- see shingles.py
    body BLOB NOT NULL    -- zstd of UTF-8
);

-- Each main text of a wave, with the one that it nearly repeats, or else itself: see duplicates.py.
CREATE TABLE originals (
    wave INTEGER, main_text INTEGER, original INTEGER NOT NULL, PRIMARY KEY (wave, main_text)
) WITHOUT ROWID;
CREATE INDEX originals_original ON originals (wave, original);

-- The bands of each wave's originals.
CREATE TABLE bands (
    wave INTEGER, band INTEGER, main_text INTEGER, PRIMARY KEY (wave, band, main_text)
) WITHOUT ROWID;

CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB NOT NULL);  -- UTF-8: see packed_texts.py

-- The search index: see text_index/segments.py. A text that no segment lists is indexed in memory.
CREATE TABLE index_segments (
    id INTEGER PRIMARY KEY,
    texts BLOB NOT NULL,       -- little-endian int32: each text's id, or 0 once it is removed
    starts BLOB NOT NULL,      -- the same: each text's first position, and then the end
    first_words BLOB NOT NULL  -- of each block, with spaces between
);
CREATE TABLE index_blocks (
    id INTEGER PRIMARY KEY,    -- its segment's id * 2**20, plus its place there
    words BLOB NOT NULL,       -- folded and in order, with spaces between
    offsets BLOB NOT NULL,     -- little-endian uint32: each word's first posting and occurrence
    postings BLOB NOT NULL,
    occurrences BLOB NOT NULL
);

-- The words ever indexed, for the stemmers. `spelling` is '' when it is the token itself.
CREATE TABLE words (
    token TEXT,
    spelling TEXT,
    wave INTEGER NOT NULL DEFAULT 1,  -- the oldest that has had it; older ones do not know the word
    PRIMARY KEY (token, spelling)
) WITHOUT ROWID;

-- ------------------------------------------------------------------ What users decided
-- The journal covers these tables, and finds their rows by id. Crawls also add entities and
-- prefixes, so those ids are never used twice.

CREATE TABLE entities (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    status TEXT NOT NULL,
    home_page TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    modified_at INTEGER NOT NULL,
    found_in INTEGER,  -- iteration
    found_on INTEGER,  -- page
    rule TEXT,
    depth INTEGER,
    max_pages INTEGER,
    render TEXT  -- its own value of that setting
);
CREATE INDEX entities_name ON entities (name COLLATE NOCASE);
CREATE INDEX entities_found_in ON entities (found_in) WHERE found_in IS NOT NULL;
CREATE INDEX entities_limited ON entities (id) WHERE depth IS NOT NULL OR max_pages IS NOT NULL;
INSERT INTO entities (id, name, status, home_page, created_at, modified_at)
VALUES (0, 'Rest of the world', 'DISCOVERED', '', 0, 0);

CREATE TABLE prefixes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    page INTEGER NOT NULL,  -- 1 for a page prefix
    entity INTEGER NOT NULL,
    url TEXT NOT NULL,
    host INTEGER NOT NULL DEFAULT 0,  -- 1 for a branch that leaves out its subdomains
    UNIQUE (key, page)
);
CREATE INDEX prefixes_entity ON prefixes (entity);

-- Prefixes that a user released, where no rule may make an entity again.
CREATE TABLE tombstones (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, page INTEGER NOT NULL, UNIQUE (key, page)
);

CREATE TABLE start_pages (
    id INTEGER PRIMARY KEY,
    entity INTEGER NOT NULL,
    page INTEGER NOT NULL,
    url TEXT NOT NULL,
    guessed INTEGER NOT NULL,
    UNIQUE (entity, page)
);
CREATE INDEX start_pages_page ON start_pages (page);

CREATE TABLE categories (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, kind TEXT NOT NULL);

CREATE TABLE tags (
    id INTEGER PRIMARY KEY,
    entity INTEGER NOT NULL,
    category TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (entity, category, value)
);
CREATE INDEX tags_value ON tags (category, value, entity);

-- A category that has rows here takes no other value.
CREATE TABLE codebook (
    id INTEGER PRIMARY KEY,
    category TEXT NOT NULL,
    value TEXT NOT NULL,
    place INTEGER NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (category, value)
);

-- The rounds of coding. Here and in the next two tables, `category` may be '@status'.
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    category TEXT NOT NULL,
    number INTEGER NOT NULL,
    coders TEXT NOT NULL,    -- a JSON array, as is `statuses`
    statuses TEXT NOT NULL,
    population INTEGER NOT NULL,
    drawn INTEGER NOT NULL,
    share TEXT NOT NULL,     -- as text, since the journal's JSON would round a real number
    seed INTEGER NOT NULL,
    step INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    closed_at INTEGER,
    UNIQUE (category, number)
);

CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    category TEXT NOT NULL,
    round INTEGER NOT NULL,
    entity INTEGER NOT NULL,
    UNIQUE (entity, category, round)
);
CREATE INDEX samples_round ON samples (category, round);

CREATE TABLE codes (
    id INTEGER PRIMARY KEY,
    entity INTEGER NOT NULL,
    category TEXT NOT NULL,
    round INTEGER NOT NULL,     -- the category's latest when the code was given, or 0
    coder TEXT NOT NULL,        -- '' for the value that was agreed on in reconciling
    value TEXT NOT NULL,
    in_round INTEGER NOT NULL,  -- that round was open
    UNIQUE (entity, category, round, coder)
);
CREATE INDEX codes_round ON codes (category, round, coder, in_round);

CREATE TABLE removed_links (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,  -- entity
    target INTEGER NOT NULL,  -- entity
    UNIQUE (source, target)
);

-- Pairs of entities that are not to be suggested for a merge. The lower id is the source.
CREATE TABLE dismissed_merges (
    id INTEGER PRIMARY KEY, source INTEGER NOT NULL, target INTEGER NOT NULL, UNIQUE (source, target)
);

-- The prefixes whose new entities start as OUT, as `StopEntry` in review.thrift.
CREATE TABLE stop_list (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, shipped TEXT NOT NULL);

-- The ids under which files brought entities. See domain/source_ids.py.
CREATE TABLE source_ids (
    id INTEGER PRIMARY KEY,
    entity INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    name_digest TEXT NOT NULL,
    merged INTEGER NOT NULL DEFAULT 0,  -- it came with an entity that was merged into this one
    UNIQUE (entity, source_id, name_digest)
);

-- The imports of networks that are in force, and their nodes. See memory/imported.py.
CREATE TABLE networks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, wave INTEGER NOT NULL, step INTEGER NOT NULL
);

CREATE TABLE network_nodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    wave INTEGER NOT NULL,
    network INTEGER NOT NULL,
    entity INTEGER NOT NULL,
    uncrawled INTEGER NOT NULL
);
CREATE INDEX network_nodes_entity ON network_nodes (entity);

-- The edges of each network, by its id. They are not in the journal, and outlive an undo.
CREATE TABLE network_edges (
    id INTEGER PRIMARY KEY,
    wave INTEGER NOT NULL,
    edges BLOB NOT NULL,    -- zlib of little-endian int32: all source nodes, all targets, all weights
    replaces BLOB NOT NULL  -- the same, without weights: edges of earlier networks of its wave
);

-- Row 0, `* shipped N`, pins the version of the shipped rules.
CREATE TABLE rules (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    slot TEXT NOT NULL,
    kind TEXT NOT NULL,
    arguments TEXT NOT NULL,  -- JSON
    prefix TEXT NOT NULL,
    disabled INTEGER NOT NULL,
    UNIQUE (key, slot)
);

CREATE TABLE settings (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, value TEXT NOT NULL);

-- ------------------------------------------------------------------ History

CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    author TEXT NOT NULL,
    summary TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    first_page INTEGER NOT NULL,  -- the step made the pages from this id...
    end_page INTEGER NOT NULL,    -- ...up to this one, which it did not
    first_entity INTEGER NOT NULL,
    kind TEXT NOT NULL DEFAULT 'edit',  -- or 'import', 'undo' or 'redo'
    original INTEGER  -- the step that an undo or a redo is about: see curation/chains.py
);
CREATE INDEX steps_original ON steps (original) WHERE original IS NOT NULL;

CREATE TABLE step_entities (entity INTEGER, step INTEGER, PRIMARY KEY (entity, step)) WITHOUT ROWID;

-- Each row that a step changed, as it was: a JSON object, or NULL if the step made it.
-- An entry for 'links' is an edit of one page's links of one origin: see curation/links.py.
CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,
    table_name TEXT NOT NULL,
    row INTEGER NOT NULL,
    before TEXT
);
CREATE INDEX journal_step ON journal (step, table_name);
CREATE INDEX journal_row ON journal (table_name, row);

-- How each step that took an entity from the review's queue came about. The status is the entity's
-- own. A row counts while its step is not undone. See curation/decisions.py.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,
    entity INTEGER NOT NULL,
    way TEXT NOT NULL,         -- 'review', 'bulk', 'import' or 'cutoff'
    list_order TEXT NOT NULL,  -- the order that its author saw; '' if that is not known
    drawn INTEGER NOT NULL     -- it was in the random sample
);

-- The entities that the stop list has ever put out. stop_entries.py tells for which it still holds.
CREATE TABLE stopped (entity INTEGER PRIMARY KEY);

-- The steps that put out all below a threshold, as `Cutoff` in review.thrift.
CREATE TABLE cutoffs (
    step INTEGER PRIMARY KEY,
    threshold REAL NOT NULL,
    entities INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    reviewed INTEGER NOT NULL,
    expected_in INTEGER,
    expected_in_low INTEGER NOT NULL,
    expected_in_high INTEGER NOT NULL
);

-- The batches that imports of links came in. See curation/link_imports.py.
CREATE TABLE import_batches (
    id INTEGER PRIMARY KEY,
    file BLOB NOT NULL,  -- a digest of the name that the caller gave this import
    step INTEGER,        -- NULL while the import has changed nothing
    wave INTEGER NOT NULL,
    links INTEGER NOT NULL,  -- how many the import has added so far
    first_page INTEGER NOT NULL,  -- the batch made the pages and the entities of these ranges
    end_page INTEGER NOT NULL,
    first_entity INTEGER NOT NULL,
    end_entity INTEGER NOT NULL,
    repeats TEXT NOT NULL  -- JSON: the steps that may have imported some of its links already
);
CREATE INDEX import_batches_file ON import_batches (file);

-- The pages that an undo has taken away, for a redo. See curation/dropped_pages.py.
CREATE TABLE dropped_pages (id INTEGER PRIMARY KEY, key TEXT NOT NULL, url TEXT NOT NULL);

-- The answer to each write that had an id, for its repeats: see curation/writes.py.
CREATE TABLE writes (
    id BLOB UNIQUE,  -- this and `writer` are digests
    writer BLOB,
    step INTEGER,    -- NULL if it changed nothing
    time INTEGER NOT NULL,
    answer BLOB      -- zlib of a Thrift message; NULL after an erasure
);
CREATE INDEX writes_step ON writes (step, time, writer);

-- The steps that record an erasure. They have no entry in the journal, and undo passes over them.
CREATE TABLE erasures (
    step INTEGER PRIMARY KEY,
    content_only INTEGER NOT NULL,
    scrubbed INTEGER NOT NULL DEFAULT 0  -- the file has since been written anew: see scrubbing.py
);

-- What each erasure keeps out, as `Ban` in evidence.thrift. The salt is 'ban_salt' in `meta`.
CREATE TABLE bans (
    hash BLOB,  -- of a key: BLAKE2b, 16 bytes
    reach TEXT,
    erasure INTEGER,
    spares INTEGER NOT NULL,
    PRIMARY KEY (hash, reach, erasure)
) WITHOUT ROWID;

-- ------------------------------------------------------------------ For the methods report

-- As `EnteredSeed` in provenance.thrift. A row counts while its step is not undone, and may outlive
-- its page.
CREATE TABLE seeds (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,
    entered TEXT NOT NULL,
    key TEXT NOT NULL,
    page INTEGER NOT NULL,
    status TEXT NOT NULL
);

-- As `FetchCount` in provenance.thrift. `settings` is JSON, and holds no text that a user typed.
CREATE TABLE fetch_counts (
    id INTEGER PRIMARY KEY,
    iteration INTEGER NOT NULL,
    settings TEXT NOT NULL,
    proxied INTEGER NOT NULL,
    version TEXT,
    tried INTEGER NOT NULL,
    read INTEGER NOT NULL,
    UNIQUE (iteration, settings, proxied, version)
);

-- An iteration's figures when it ended, or for one of format 1, at the upgrade.
CREATE TABLE final_counts (
    iteration INTEGER PRIMARY KEY, entities INTEGER NOT NULL, discovered INTEGER NOT NULL
);

-- The entities that a wave revealed which has since been deleted. `by_file` marks those that a
-- WARC file had pages of.
CREATE TABLE revealed_before (entity INTEGER PRIMARY KEY, by_file INTEGER NOT NULL);

-- ------------------------------------------------------------------ Crawling

CREATE TABLE iterations (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- counted through all waves
    state TEXT NOT NULL,
    settings TEXT NOT NULL,  -- JSON
    recrawl INTEGER NOT NULL,
    revealed INTEGER NOT NULL,  -- it has taken up the entities that earlier ones revealed
    peek INTEGER NOT NULL,
    round INTEGER NOT NULL,     -- its place in a run of several, from 1
    remaining INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    message TEXT,
    wave INTEGER NOT NULL DEFAULT 1,
    named INTEGER NOT NULL DEFAULT 0,     -- it crawls only entities that users named
    revision INTEGER NOT NULL DEFAULT 0,  -- rises whenever a user changes its visits
    corpus_settings TEXT                  -- JSON: the corpus's settings when it began; NULL in format 1
);
CREATE INDEX iterations_wave ON iterations (wave);

-- The options of entities that were crawled by name, where they are not their iteration's.
CREATE TABLE own_options (
    id INTEGER PRIMARY KEY,
    iteration INTEGER NOT NULL,
    entities TEXT NOT NULL,  -- a JSON array
    settings TEXT NOT NULL,  -- JSON
    recrawl INTEGER NOT NULL,
    recrawl_until INTEGER NOT NULL  -- it fetches again what the iteration had read by this time
);

-- An iteration that has rows here is an import of these WARC files: see records/imports.py.
CREATE TABLE source_files (
    iteration INTEGER, sha256 TEXT, name TEXT NOT NULL, size INTEGER NOT NULL,
    PRIMARY KEY (iteration, sha256)
) WITHOUT ROWID;

CREATE TABLE outcomes (
    iteration INTEGER, outcome TEXT, pages INTEGER NOT NULL, PRIMARY KEY (iteration, outcome)
) WITHOUT ROWID;

CREATE TABLE visits (
    entity INTEGER NOT NULL,
    iteration INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    max_pages INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- 'full', 'peek', or 'crossed' by a crawl of scope web
    level INTEGER NOT NULL DEFAULT -1,
    admitted INTEGER NOT NULL DEFAULT 0,
    capped INTEGER NOT NULL DEFAULT 0,
    traps INTEGER NOT NULL DEFAULT 0,
    verdict TEXT,        -- NULL until it is finished
    message TEXT,
    moved_to TEXT,
    outcomes TEXT,       -- JSON, once it is finished
    cited_before TEXT,   -- in a recrawl: JSON arrays of entities
    gained TEXT,
    lost TEXT,
    starts TEXT,         -- the start pages that users had chosen when it began: a JSON array
    opened TEXT,         -- the start pages that it took up, implied ones too: a JSON array
    report TEXT,         -- the figures of its verdict, as JSON with no address; NULL in format 1
    to_retry INTEGER NOT NULL DEFAULT 0,  -- pages that failed for a cause that may pass
    counts_as TEXT,      -- for a verdict of format 1: the one that its outcomes earn, if another
    outdated_by TEXT,    -- steps that have since made its verdict untrue, as ',5,8,'
    resumes INTEGER NOT NULL DEFAULT 0,   -- it finishes an earlier visit: see retries.py
    options INTEGER,     -- its row of `own_options`, if it has one
    retry_until INTEGER NOT NULL DEFAULT 0,  -- it tries again the pages that had failed by this time
    held INTEGER NOT NULL DEFAULT 0,         -- it stays paused while others are retried
    edited TEXT,         -- 'added' or 'restarted', if an edit did that
    PRIMARY KEY (entity, iteration)
) WITHOUT ROWID;
CREATE INDEX visits_held ON visits (entity) WHERE held;
CREATE INDEX visits_iteration ON visits (iteration, verdict);

-- The walk of each unfinished visit: the pages that wait, and those that are done.
CREATE TABLE queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    entity INTEGER NOT NULL,
    page INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    role TEXT NOT NULL,  -- 'start', 'page', 'sitemap', 'canonical', or 'errand' for a shortener
    waiting INTEGER NOT NULL,
    followed INTEGER NOT NULL DEFAULT 0,  -- its links have been considered
    host TEXT NOT NULL,
    url TEXT NOT NULL,
    guessed INTEGER NOT NULL,
    cookies TEXT NOT NULL,
    notes TEXT NOT NULL,
    detour TEXT NOT NULL DEFAULT '',  -- as in `QueuedPage`; `host` and `url` are then the hop's
    UNIQUE (page, entity)
);
CREATE INDEX queue_entity ON queue (entity, waiting, followed);
CREATE INDEX queue_host ON queue (host, id) WHERE waiting;

-- An entity's home page, as read for the review. It is no capture, and belongs to no wave. A row
-- outlives a merge or a deletion of its entity, which an undo may bring back.
CREATE TABLE peeks (
    entity INTEGER PRIMARY KEY,
    home_key TEXT NOT NULL,
    key TEXT NOT NULL,  -- this and `url` are of the address that answered, after any redirects
    url TEXT NOT NULL,
    outcome TEXT NOT NULL,
    http_status INTEGER,
    detail TEXT NOT NULL,
    peeked_at INTEGER NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    language TEXT NOT NULL,
    text TEXT NOT NULL
);

-- What a browser has added to each host's pages in the unfinished iteration: a `RenderingRecord`.
CREATE TABLE rendered_hosts (
    host TEXT PRIMARY KEY,
    gained INTEGER NOT NULL,
    unchanged INTEGER NOT NULL,
    id TEXT NOT NULL
) WITHOUT ROWID;

-- The home pages that wait to be read. The last six columns are as in `queue`.
CREATE TABLE peek_queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    entity INTEGER NOT NULL UNIQUE,
    home_key TEXT NOT NULL,
    key TEXT NOT NULL,
    host TEXT NOT NULL,
    url TEXT NOT NULL,
    guessed INTEGER NOT NULL,
    cookies TEXT NOT NULL,
    notes TEXT NOT NULL,
    detour TEXT NOT NULL
);
CREATE INDEX peek_queue_host ON peek_queue (host, id);

-- What a researcher has given Vortex to send to the pages of a prefix. The journal must never cover
-- it, and a copy of the file loses its cookies: see access.py.
CREATE TABLE access (
    key TEXT,
    page INTEGER,
    user_agent TEXT NOT NULL,
    cookies TEXT NOT NULL,  -- JSON
    PRIMARY KEY (key, page)
) WITHOUT ROWID;

-- That it was handed to a worker, for the methods report.
CREATE TABLE access_uses (
    wave INTEGER,
    key TEXT,
    user_agent TEXT,
    with_cookies INTEGER,
    first_at INTEGER NOT NULL,
    PRIMARY KEY (wave, key, user_agent, with_cookies)
) WITHOUT ROWID;
