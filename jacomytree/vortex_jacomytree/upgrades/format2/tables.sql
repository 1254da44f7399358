-- The tables that format 2 adds or changes. schema.sql comments them. The old forms of `fetches`
-- and `texts` are set aside here, and pages.py empties them into the new ones.

CREATE TABLE waves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    date TEXT,
    archive TEXT,
    window_days INTEGER
);
-- The wave began with the oldest thing that the corpus has a date for. links.py looks at the links.
INSERT INTO waves (id, name, started_at) SELECT 1, 'first', min(date) FROM (
    SELECT min(started_at) AS date FROM iterations
    UNION ALL SELECT min(time) FROM steps
    UNION ALL SELECT min(created_at) FROM entities WHERE id
    UNION ALL SELECT CAST(strftime('%s', 'now') AS INTEGER)
);
INSERT INTO meta VALUES ('current_wave', 1);

-- Old pages keep their addresses as written. To give them forms would mean rewriting every row.
ALTER TABLE pages RENAME TO stored_pages;
ALTER TABLE stored_pages RENAME COLUMN url TO written;
ALTER TABLE stored_pages ADD COLUMN form INTEGER;
CREATE VIEW pages AS SELECT id, key, iif(form IS NULL, written,
    iif(form & 2, 'http://', 'https://') || iif(form & 1, 'www.', '')
    || replace(trim(ltrim(json_extract(
        '["' || replace(substr(key, 3, cut - 3), '|h:', '","') || '"]',
        '$[3]', '$[2]', '$[1]', '$[0]'
    ), '[null,'), '"]'), '","', '.')
    || replace(replace(substr(key, cut, length(key) - cut), '|p:', '/'), '|q:', '?')
    || iif(form & 4, '/', '')
) AS url FROM (SELECT *, instr(key || 'p:', '|p:') AS cut FROM stored_pages);

CREATE TABLE wave_pages (
    wave INTEGER, block INTEGER, bits BLOB NOT NULL, PRIMARY KEY (wave, block)
) WITHOUT ROWID;

CREATE TABLE former_urls (
    page INTEGER, wave INTEGER, url TEXT NOT NULL, PRIMARY KEY (page, wave)
) WITHOUT ROWID;

CREATE TABLE spellings (
    page INTEGER,
    url TEXT,
    through_exception INTEGER NOT NULL,
    asked_in INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (page, url)
) WITHOUT ROWID;

-- A page's row of links becomes the set with that page's id. links.py then moves its details.
ALTER TABLE links RENAME TO link_sets;
ALTER TABLE link_sets RENAME COLUMN source TO id;
CREATE TABLE link_details (id INTEGER PRIMARY KEY, details BLOB NOT NULL);
CREATE TABLE links (
    source INTEGER,
    wave INTEGER,
    origin TEXT,
    link_set INTEGER NOT NULL,
    imports TEXT,
    PRIMARY KEY (source, wave, origin)
) WITHOUT ROWID;
CREATE INDEX links_manual ON links (source) WHERE wave = 0;
CREATE INDEX links_later ON links (wave, source, origin, link_set) WHERE wave > 1;

CREATE INDEX entities_limited ON entities (id) WHERE depth IS NOT NULL OR max_pages IS NOT NULL;

DROP INDEX fetches_redirect;
DROP INDEX fetches_read;
ALTER TABLE fetches RENAME TO old_fetches;
CREATE TABLE fetches (
    wave INTEGER,
    page INTEGER,
    outcome TEXT NOT NULL,
    http_status INTEGER,
    detail TEXT NOT NULL,
    fetched_at INTEGER NOT NULL,
    iteration INTEGER NOT NULL,
    redirect INTEGER,
    is_alias INTEGER NOT NULL DEFAULT 0,
    captured_at INTEGER,
    content INTEGER,
    text INTEGER,
    link_edits INTEGER NOT NULL DEFAULT 0,
    digest INTEGER,
    canonical INTEGER,
    PRIMARY KEY (wave, page)
) WITHOUT ROWID;
CREATE INDEX fetches_redirect ON fetches (wave, redirect, is_alias) WHERE redirect IS NOT NULL;
CREATE INDEX fetches_canonical ON fetches (wave, canonical) WHERE canonical IS NOT NULL;

CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    via TEXT NOT NULL,
    title TEXT,
    language TEXT,
    etag TEXT,
    last_modified TEXT,
    needs_javascript INTEGER NOT NULL,
    links_cut INTEGER NOT NULL,
    listed TEXT,
    media_type TEXT,
    document INTEGER,
    rendered INTEGER,
    headers BLOB,
    omitted TEXT,
    fingerprints BLOB
);
CREATE INDEX contents_document ON contents (document, media_type) WHERE document IS NOT NULL;
CREATE INDEX contents_rendered ON contents (rendered) WHERE rendered IS NOT NULL;

CREATE TABLE sites (
    wave INTEGER,
    site TEXT,
    pages INTEGER NOT NULL DEFAULT 0,
    changed INTEGER NOT NULL,
    repeated BLOB,
    PRIMARY KEY (wave, site)
) WITHOUT ROWID;

CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    sha256 BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    stored_size INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX documents_sizes ON documents (id, stored_size);

ALTER TABLE texts RENAME TO old_texts;
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    page INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    declared TEXT NOT NULL,
    guessed TEXT NOT NULL,
    title_length INTEGER NOT NULL,
    body_length INTEGER NOT NULL,
    title TEXT NOT NULL,
    body INTEGER NOT NULL,
    main_text INTEGER,
    published TEXT,
    author TEXT,
    description TEXT,
    detected_language TEXT,
    extractor TEXT,
    language_detector TEXT,
    main_length INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX texts_digest ON texts (digest, page);
CREATE INDEX texts_main_text ON texts (main_text) WHERE main_text IS NOT NULL;
CREATE TABLE main_texts (
    id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, bands BLOB NOT NULL, body BLOB NOT NULL
);
CREATE TABLE originals (
    wave INTEGER, main_text INTEGER, original INTEGER NOT NULL, PRIMARY KEY (wave, main_text)
) WITHOUT ROWID;
CREATE INDEX originals_original ON originals (wave, original);
CREATE TABLE bands (
    wave INTEGER, band INTEGER, main_text INTEGER, PRIMARY KEY (wave, band, main_text)
) WITHOUT ROWID;
CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB NOT NULL);

ALTER TABLE entities ADD COLUMN render TEXT;
ALTER TABLE prefixes ADD COLUMN host INTEGER NOT NULL DEFAULT 0;
UPDATE journal SET before = json_set(before, '$.render', NULL)
WHERE table_name = 'entities' AND before IS NOT NULL;
-- The index and the words are made anew from the texts, once the last step is done.
DROP TABLE search;
DELETE FROM words;
CREATE TABLE index_segments (
    id INTEGER PRIMARY KEY,
    texts BLOB NOT NULL,
    starts BLOB NOT NULL,
    first_words BLOB NOT NULL
);
CREATE TABLE index_blocks (
    id INTEGER PRIMARY KEY,
    words BLOB NOT NULL,
    offsets BLOB NOT NULL,
    postings BLOB NOT NULL,
    occurrences BLOB NOT NULL
);

ALTER TABLE words ADD COLUMN wave INTEGER NOT NULL DEFAULT 1;
ALTER TABLE visits ADD COLUMN opened TEXT;
ALTER TABLE visits ADD COLUMN report TEXT;
ALTER TABLE visits ADD COLUMN to_retry INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN counts_as TEXT;
ALTER TABLE visits ADD COLUMN outdated_by TEXT;
ALTER TABLE visits ADD COLUMN resumes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE queue ADD COLUMN detour TEXT NOT NULL DEFAULT '';
ALTER TABLE visits ADD COLUMN options INTEGER;
ALTER TABLE visits ADD COLUMN retry_until INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN edited TEXT;
CREATE INDEX visits_held ON visits (entity) WHERE held;

CREATE TABLE own_options (
    id INTEGER PRIMARY KEY,
    iteration INTEGER NOT NULL,
    entities TEXT NOT NULL,
    settings TEXT NOT NULL,
    recrawl INTEGER NOT NULL,
    recrawl_until INTEGER NOT NULL
);

ALTER TABLE iterations RENAME TO old_iterations;
CREATE TABLE iterations (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL,
    settings TEXT NOT NULL,
    recrawl INTEGER NOT NULL,
    revealed INTEGER NOT NULL,
    peek INTEGER NOT NULL,
    round INTEGER NOT NULL,
    remaining INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    message TEXT,
    wave INTEGER NOT NULL DEFAULT 1,
    named INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    corpus_settings TEXT
);
INSERT INTO iterations SELECT *, 1, peek, 0, NULL FROM old_iterations;
DROP TABLE old_iterations;
CREATE INDEX iterations_wave ON iterations (wave);
-- These had none of these settings. Without this, they would be reported with today's defaults.
UPDATE iterations SET settings = json_set(
    settings, '$.keep_documents', 'none',
    '$.use_proxy_variables', json('false'), '$.pause_in_outages', json('false'),
    '$.main_text', json('false')
)
WHERE ended_at IS NOT NULL;

CREATE TABLE source_files (
    iteration INTEGER, sha256 TEXT, name TEXT NOT NULL, size INTEGER NOT NULL,
    PRIMARY KEY (iteration, sha256)
) WITHOUT ROWID;

CREATE TABLE writes (
    id BLOB UNIQUE,
    writer BLOB,
    step INTEGER,
    time INTEGER NOT NULL,
    answer BLOB
);
CREATE INDEX writes_step ON writes (step, time, writer);

CREATE TABLE erasures (
    step INTEGER PRIMARY KEY,
    content_only INTEGER NOT NULL,
    scrubbed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE bans (
    hash BLOB,
    reach TEXT,
    erasure INTEGER,
    spares INTEGER NOT NULL,
    PRIMARY KEY (hash, reach, erasure)
) WITHOUT ROWID;

CREATE TABLE codebook (
    id INTEGER PRIMARY KEY,
    category TEXT NOT NULL,
    value TEXT NOT NULL,
    place INTEGER NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (category, value)
);

CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    category TEXT NOT NULL,
    number INTEGER NOT NULL,
    coders TEXT NOT NULL,
    statuses TEXT NOT NULL,
    population INTEGER NOT NULL,
    drawn INTEGER NOT NULL,
    share TEXT NOT NULL,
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
    round INTEGER NOT NULL,
    coder TEXT NOT NULL,
    value TEXT NOT NULL,
    in_round INTEGER NOT NULL,
    UNIQUE (entity, category, round, coder)
);
CREATE INDEX codes_round ON codes (category, round, coder, in_round);

CREATE TABLE dismissed_merges (
    id INTEGER PRIMARY KEY, source INTEGER NOT NULL, target INTEGER NOT NULL, UNIQUE (source, target)
);

CREATE TABLE stop_list (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, shipped TEXT NOT NULL);

CREATE TABLE stopped (entity INTEGER PRIMARY KEY);

CREATE TABLE source_ids (
    id INTEGER PRIMARY KEY,
    entity INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    name_digest TEXT NOT NULL,
    merged INTEGER NOT NULL DEFAULT 0,
    UNIQUE (entity, source_id, name_digest)
);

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

CREATE TABLE network_edges (
    id INTEGER PRIMARY KEY,
    wave INTEGER NOT NULL,
    edges BLOB NOT NULL,
    replaces BLOB NOT NULL
);

-- Format 1 knew only version 1 of the shipped rules. No rule in the journal has had the id 0.
INSERT INTO rules VALUES (0, '', 'shipped', 'shipped', '["1"]', '*', 0);

ALTER TABLE steps ADD COLUMN kind TEXT NOT NULL DEFAULT 'edit';
ALTER TABLE steps ADD COLUMN original INTEGER;
CREATE INDEX steps_original ON steps (original) WHERE original IS NOT NULL;
DROP INDEX journal_step;
DROP INDEX journal_links;
CREATE INDEX journal_step ON journal (step, table_name);
CREATE INDEX journal_row ON journal (table_name, row);
CREATE TABLE dropped_pages (id INTEGER PRIMARY KEY, key TEXT NOT NULL, url TEXT NOT NULL);
CREATE TABLE import_batches (
    id INTEGER PRIMARY KEY,
    file BLOB NOT NULL,
    step INTEGER,
    wave INTEGER NOT NULL,
    links INTEGER NOT NULL,
    first_page INTEGER NOT NULL,
    end_page INTEGER NOT NULL,
    first_entity INTEGER NOT NULL,
    end_entity INTEGER NOT NULL,
    repeats TEXT NOT NULL
);
CREATE INDEX import_batches_file ON import_batches (file);

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,
    entity INTEGER NOT NULL,
    way TEXT NOT NULL,
    list_order TEXT NOT NULL,
    drawn INTEGER NOT NULL
);
-- The journal tells which steps took entities from the review's queue, and a step's summary whether
-- it was an import or added seeds.
INSERT INTO decisions (step, entity, way, list_order, drawn)
SELECT step, row, CASE
        WHEN summary LIKE 'Import %' THEN 'import'
        WHEN count(*) OVER (PARTITION BY step) > 50 THEN 'bulk'
        ELSE 'review' END, '', 0
FROM journal j JOIN steps s ON s.id = step JOIN entities e ON e.id = row
WHERE table_name = 'entities' AND NOT undone AND summary NOT LIKE 'Add %'
    AND e.status IN ('IN', 'OUT') AND json_extract(before, '$.status') IN ('DISCOVERED', 'UNDECIDED')
    AND coalesce((SELECT json_extract(n.before, '$.status') FROM journal n
        WHERE n.table_name = 'entities' AND n.row = j.row AND n.id > j.id ORDER BY n.id), e.status)
        IN ('IN', 'OUT')
ORDER BY j.id;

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

CREATE TABLE peeks (
    entity INTEGER PRIMARY KEY,
    home_key TEXT NOT NULL,
    key TEXT NOT NULL,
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

CREATE TABLE seeds (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,
    entered TEXT NOT NULL,
    key TEXT NOT NULL,
    page INTEGER NOT NULL,
    status TEXT NOT NULL
);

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

CREATE TABLE final_counts (
    iteration INTEGER PRIMARY KEY, entities INTEGER NOT NULL, discovered INTEGER NOT NULL
);

CREATE TABLE revealed_before (entity INTEGER PRIMARY KEY, by_file INTEGER NOT NULL);

INSERT INTO meta SELECT 'last_unrecorded_entity', max(id) FROM entities;
INSERT INTO fetch_counts (iteration, settings, proxied, tried, read)
SELECT number,
    json_set(
        json_remove(settings, '$.proxy', '$.use_proxy_variables', '$.keywords', '$.stem_passes'),
        '$.render', 'never', '$.keep_documents', 'none',
        '$.pause_in_outages', json('false'), '$.main_text', json('false'),
        '$.contact', iif(json_extract(settings, '$.contact') != '', '*', '')
    ),
    coalesce(json_extract(settings, '$.proxy'), '') != '', sum(pages), sum(pages * (outcome = 'ok'))
FROM iterations JOIN outcomes ON iteration = number GROUP BY number;
INSERT INTO final_counts
SELECT number,
    (SELECT count(*) FROM visits WHERE iteration = number),
    (SELECT count(*) FROM entities WHERE found_in = number)
FROM iterations WHERE ended_at NOT NULL;

CREATE TABLE rendered_hosts (
    host TEXT PRIMARY KEY,
    gained INTEGER NOT NULL,
    unchanged INTEGER NOT NULL,
    id TEXT NOT NULL
) WITHOUT ROWID;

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

CREATE TABLE access (
    key TEXT,
    page INTEGER,
    user_agent TEXT NOT NULL,
    cookies TEXT NOT NULL,
    PRIMARY KEY (key, page)
) WITHOUT ROWID;

CREATE TABLE access_uses (
    wave INTEGER,
    key TEXT,
    user_agent TEXT,
    with_cookies INTEGER,
    first_at INTEGER NOT NULL,
    PRIMARY KEY (wave, key, user_agent, with_cookies)
) WITHOUT ROWID;
