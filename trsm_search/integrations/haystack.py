"""A django-haystack engine: its Whoosh backend, with a model that is learned as the index fills."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from whoosh import qparser, query, searching
from whoosh.highlight import ContextFragmenter

from trsm_search.errors import MissingExtraError, OptionError, StoredFileError
from trsm_search.model.model import Model
from trsm_search.model.settings import Settings
from trsm_search.progress import silent
from trsm_search.search.options import Options
from trsm_search.whoosh.cluster_fields import LEAF, TOP, SchemaWithClusters
from trsm_search.whoosh.index import Index
from trsm_search.whoosh.parsing import parse_restriction
from trsm_search.whoosh.queries import Exact
from trsm_search.whoosh.query_text import query_to_text

try:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from haystack import connections
    from haystack.backends import whoosh_backend
    from haystack.constants import DEFAULT_ALIAS, DJANGO_CT, DJANGO_ID, ID
    from haystack.models import SearchResult
    from haystack.utils import get_identifier, get_model_ct
except ModuleNotFoundError as error:
    raise MissingExtraError("The django-haystack engine", "haystack") from error

SEARCH_OPTIONS = ("expand", "cluster_share", "related")
LEARNING_OPTIONS = ("theta", "preset", "prefix", "learn_from", "relearn")
OPTIONS = (*SEARCH_OPTIONS, *LEARNING_OPTIONS, "config", "strict")


def get_index(using: str = DEFAULT_ALIAS) -> Index:
    """A connection's index, for its `status`, `thesaurus` and `clusters`."""
    index: Index = connections[using].get_backend().ready_index()
    return index


class _Request:
    """The index and the searchers that Haystack's search asks for: all one searcher, with the narrowing as a filter."""

    def __init__(self, searcher: Any, narrowing: Any) -> None:
        self.opened, self.narrowing = searcher, narrowing
        self.reader, self.doc_count = searcher.reader, searcher.doc_count

    def refresh(self) -> "_Request":
        return self

    searcher = refresh

    def search_page(self, *arguments: Any, **options: Any) -> Any:
        return self.opened.search_page(*arguments, filter=self.narrowing, **options)

    def close(self) -> None:
        """The searcher is closed by whoever opened it."""


class TrsmSearchBackend(whoosh_backend.WhooshSearchBackend):
    def __init__(self, connection_alias: str, **connection_options: Any) -> None:
        super().__init__(connection_alias, **connection_options)
        self.options = _checked(connection_options, connection_alias)
        self._awaited = 0  # objects still to come before an index that was empty is full
        self._last_model: Model | None = None  # from before the index was cleared, for its clusters and their ids

    def setup(self) -> None:
        super().setup()
        self.setup_complete = False  # a bad option must not leave a plain index in use
        changes = _among(self.options, LEARNING_OPTIONS)
        if changes.get("learn_from") is not None:
            changes["learn_from"] = query_to_text(parse_restriction(changes["learn_from"], self.schema))
        self.index: Any = Index(self.index, **_among(self.options, ("config", "strict")))
        # Haystack has no step at which to call `augment`.
        self.index.unasked = changes | {"fields": [self.content_field_name]}
        self.parser.schema = SchemaWithClusters(self.schema, self.options.get("prefix", ""), True)
        # Haystack writes Exact, __exact and __in as quotes, and Whoosh would make one quoted word a bare one.
        self.parser.phraseclass = lambda *arguments, **options: Exact(query.Phrase(*arguments, **options))
        # Haystack's templates narrow by a facet under this name.
        aliases = {name: [f"{name}_exact"] for name in self.parser.schema.cluster_fields}
        self.parser.add_plugin(qparser.FieldAliasPlugin(aliases))
        self.setup_complete = True

    def delete_index(self) -> None:
        """Haystack deletes the whole directory, in which the thesaurus's edits and the clusters' names may be."""
        curation = {}
        with suppress(StoredFileError):
            curation = dict(self.ready_index().shared.configs.own.table())
        curation.pop("settings", None)
        with suppress(StoredFileError):
            self._last_model = self.ready_index().shared.store.load().model
        super().delete_index()
        if curation and "config" not in self.options:
            with self.index.follower.locked():
                self.index.shared.configs.own.edit(lambda table: table.update(curation))

    def ready_index(self) -> Any:
        if not self.setup_complete:
            self.setup()
        return self.index

    def update(self, index: Any, iterable: Any, commit: bool = True) -> None:
        """Haystack does not say which batch is the last of a rebuild, so the objects are counted."""
        is_batch = len(iterable) > 1
        if is_batch and not self.ready_index().doc_count():
            indexes = connections[self.connection_alias].get_unified_index().get_indexes().values()
            self._awaited = sum(each.build_queryset(using=self.connection_alias).count() for each in indexes)
        super().update(index, iterable, commit=commit)
        is_last = 0 < self._awaited <= len(iterable)
        self._awaited = max(0, self._awaited - len(iterable))
        if is_batch or is_last:
            follower = self.index.follower
            with follower.never_failing(), follower.locked():
                if is_last:  # the models of the first batches saw too little to be worth continuing
                    follower.learn(self.index.unasked, None, silent, provisional=True, start=self._last_model)
                    self._last_model = None
                else:
                    follower.update()

    first_hit = 0

    def search(
        self,
        query_string: str,
        *,
        narrow_queries: Any = None,
        models: Any = None,
        limit_to_registered_models: bool | None = None,
        **options: Any,
    ) -> Any:
        with self._request(narrow_queries or (), models, limit_to_registered_models) as request:
            backend = copy.copy(self)  # threads may share this one
            backend.index, backend.first_hit = request, options.pop("start_offset", 0) or 0
            return super(TrsmSearchBackend, backend).search(query_string, limit_to_registered_models=False, **options)

    def more_like_this(
        self,
        model_instance: Any,
        additional_query_string: str | None = None,
        start_offset: int = 0,
        end_offset: int | None = None,
        models: Any = None,
        limit_to_registered_models: bool | None = None,
        result_class: Any = None,
        **options: Any,
    ) -> Any:
        """Narrowed before the nearest are chosen, where Haystack's Whoosh engine narrows the few that it chose."""
        narrow_queries = [] if additional_query_string in (None, "", "*") else [additional_query_string]
        top = self.calculate_page(0, end_offset)[1]
        with self._request(narrow_queries, models, limit_to_registered_models) as request:
            docnum = request.opened.document_number(**{ID: get_identifier(model_instance)})
            if docnum is not None:
                found = request.opened.more_like(docnum, self.content_field_name, top=top, filter=request.narrowing)
                page = _from(searching.ResultsPage(found, 1, top), start_offset or 0)
                return self._process_results(page, result_class=result_class)
        return {"results": [], "hits": 0, "spelling_suggestion": None}

    def _process_results(self, raw_page: Any, highlight: bool = False, result_class: Any = None, **options: Any) -> Any:
        """Haystack highlights the query string's words with an analyzer of its own, so it would miss added ones."""
        raw_page = _from(raw_page, self.first_hit)
        results, field = raw_page.results, self.content_field_name
        hits = {(hit[DJANGO_CT], hit[DJANGO_ID]): hit for hit in raw_page}
        prefix, status = results.searcher.cluster_prefix, results.searcher.status
        # Placing every document of an index that is behind is too much for one request.
        names = [prefix + LEAF, prefix + TOP] if status.has_model and status.state != "behind" else []
        if highlight:
            results.fragmenter, results.formatter = ContextFragmenter(), whoosh_backend.WhooshHtmlFormatter("em")

        def result(app_label: str, model_name: str, pk: str, score: float, /, **fields: Any) -> Any:
            hit = hits[f"{app_label}.{model_name}", pk]
            added = {name: hit[name] for name in names} | {"is_related": hit.related}
            if highlight:
                added["highlighted"] = {field: [hit.highlights(field, hit.get(field, ""))]}
            return (result_class or SearchResult)(app_label, model_name, pk, score, **(added | fields))

        return super()._process_results(raw_page, result_class=result, **options)

    @contextmanager
    def _request(self, narrow_queries: Any, models: Any, registered_only: bool | None) -> Iterator[_Request]:
        """As a filter, the narrowing is never expanded, scored or listed."""
        index = self.ready_index()
        required = [self.parser.parse(str(text)) for text in narrow_queries]
        if registered_only is None:
            registered_only = getattr(settings, "HAYSTACK_LIMIT_TO_REGISTERED_MODELS", True)
        kinds = [get_model_ct(model) for model in models or ()] or (self.build_models_list() if registered_only else [])
        if kinds:
            required.append(query.Or([query.Term(DJANGO_CT, kind) for kind in kinds]))
        with index.searcher(**_among(self.options, SEARCH_OPTIONS)) as searcher:
            yield _Request(searcher, query.And(required) if required else None)


class TrsmEngine(whoosh_backend.WhooshEngine):
    backend = TrsmSearchBackend


def _from(page: Any, first: int) -> Any:
    """A first page without its first hits. Haystack's own paging repeats hits unless a slice starts at a whole page."""
    page.offset, page.pagelen = max(page.offset, 0) + first, max(page.pagelen - first, 0)
    return page


def _among(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _checked(connection: dict[str, Any], alias: str) -> dict[str, Any]:
    options, expand = connection.get("TRSM", {}), connection.get("EXPAND")
    if expand not in (None, True, False):
        raise ImproperlyConfigured(f"HAYSTACK_CONNECTIONS[{alias!r}]['EXPAND'] must be True or False, not {expand!r}.")
    try:
        if not isinstance(options, dict):
            raise OptionError("The value", "a dict", options)
        for name in options.keys() - OPTIONS:
            raise OptionError("Each key", "one of " + ", ".join(OPTIONS), name)
        Options().taking(dict(options))
        Settings(**_among(options, LEARNING_OPTIONS))
    except OptionError as error:
        raise ImproperlyConfigured(f"HAYSTACK_CONNECTIONS[{alias!r}]['TRSM']: {error}") from None
    return options if expand is None else options | {"expand": expand}
