"""What users are told that a long call is doing. A title names nothing in the corpus."""

# The calls that a user may cancel, by their names in Core and in JacomyTree. So may any call that
# takes an Intent.
TITLES = {
    method: title
    for title, methods in {
        "Adding seeds": "addSeeds addSeedColumns plantSeeds plantSeedColumns",
        "Editing entities": "editWebEntities createWebEntity",
        "Preparing the prefixes": "readPrefixes",
        "Merging entities": "mergeWebEntities acceptMerge",
        "Deleting entities": "deleteWebEntities",
        "Putting entities out": "putOutBelow",
        "Changing the stop list": "addStopEntries removeStopEntries",
        "Changing tags": "setCategory renameCategory deleteCategory renameTag setCodebook",
        "Storing codes": "setCodes tryCodes reconcile reconcileUnanimous",
        "Importing a network": "importNetwork storeNetwork",
        "Storing links": "importLinks importLinkBatch storeURLLinks storeLinkBatch",
        "Changing the rules": "addRule removeRule updateRules setRules updateShippedRules",
        "Reversing a step": "undo revert redoStep planUndo planRevert revertStep",
        "Starting a crawl": "startCrawl openIteration",
        "Comparing the waves": "findUnknownLinks",
        "Deleting a wave": "deleteWave",
        "Freeing disk space": "pruneDocuments",
        "Erasing": "erase erasePages",
        "Checking the corpus": "checkCorpus",
        "Writing a backup": "backupCorpus",
        "Copying the corpus": "copyCorpus",
        "Restoring a backup": "restoreCorpus",
        "Judging the imported sites": "finishImport",
        "Reading the documents again": "rereadDocuments",
    }.items()
    for method in methods.split()
}
# Reads that may be long. To cancel one is only to stop waiting for it.
READ_TITLES = {
    method: title
    for title, methods in {
        "Comparing the waves": "diffWELinks diffVerdicts diffTexts",
        "Counting the waves": "listWaves",
        "Making the graph": "getWEGraph getWEColumns getURLGraph",
        "Searching": "searchPages searchTimeline searchWebEntities",
        "Looking for entities to merge": "suggestMerges",
    }.items()
    for method in methods.split()
}
UNTITLED = "Working on the corpus"
# The calls that change nothing for a user. Any other is taken to write, so one that is missing here
# only makes the rest of its action impossible to cancel.
READS = frozenset(
    """
    checkCorpus countPeeks diffTexts diffVerdicts diffWELinks findNewLinks findUnknownLinks
    findWrite getActivity getAgreement getBacklog getCapture getCaptureDates getCodebook
    getCodingQueue getDiskUse getFamily getFrontiers getLinkTable getPeekBacklog getPeekProgress
    getProvenance getReview getRules getRulesVersion getSample getSettings getStatus getStep
    getURLGraph getWEColumns getWEGraph getWebEntity listAccess listAccessUses listAuthors
    listBoundaries listBranches listCategories listCodes listCorpora listDocuments
    listEditedEntities listIterations listNetworks listPages listPeeks listPrefixes listQueued
    listQueuedPeeks listRedirects listRounds listRules listSourceIds listSteps listStopEntries
    listStoredUrls listTerms listURLLinks listVisits listWELinks listWaves listWebEntities
    listWitnesses listWorkers lookup lookupWebEntities lookupWebEntity outlineWebEntities
    packOutline previewCrawl previewIteration readPrefix readPrefixes searchPages searchTimeline
    searchWebEntities suggestMerges tryCodes upgradeCorpus
    """.split()  # noqa: SIM905
)


def is_read(method: str) -> bool:
    return method in READS


def title_of(method: str) -> str:
    return TITLES.get(method) or READ_TITLES.get(method, UNTITLED)
