"""The engine in a real Django project, beside Haystack's own Whoosh engine."""

import re
import shutil
from types import SimpleNamespace

import django
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command

import trsm_search
from tests import support


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    data = tmp_path_factory.mktemp("project")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIBRARY_DATA", str(data))
        patch.setenv("DJANGO_SETTINGS_MODULE", "tests.integrations.project.settings")
        django.setup()
    from django.apps import apps
    from django.conf import settings

    call_command("migrate", run_syncdb=True, verbosity=0)
    article, note = apps.get_model("library.Article"), apps.get_model("library.Note")
    for model, docs in ((article, support.documents(150)), (note, support.documents(30, seed=1))):
        model.objects.all().delete()
        model.objects.bulk_create(model(**{k: doc[k] for k in ("title", "body", "owner", "year")}) for doc in docs)
    call_command("rebuild_index", interactive=False, verbosity=0, batchsize=40)
    return SimpleNamespace(Article=article, Note=note, settings=settings.HAYSTACK_CONNECTIONS["default"])


@pytest.fixture
def site(built, tmp_path, monkeypatch):
    """The project with its own copy of the index, and a database that is rolled back."""
    from django.db import transaction
    from haystack import connections
    from haystack.query import SearchQuerySet

    from trsm_search.integrations.haystack import get_index

    def configure(**options):
        for name, value in options.items():
            monkeypatch.setitem(built.settings, name, value)
        connections.reload("default")

    configure(PATH=str(shutil.copytree(built.settings["PATH"], tmp_path / "index")))
    with transaction.atomic():
        yield SimpleNamespace(
            **vars(built),
            configure=configure,
            index=get_index,
            ours=SearchQuerySet,
            stock=lambda: SearchQuerySet("stock"),
            search_index=lambda model: connections["default"].get_unified_index().get_index(model),
        )
        transaction.set_rollback(True)


def ids(results):
    return [result.id for result in results]


def command(name, **options):
    call_command(name, using=["default"], verbosity=0, **options)


def test_rebuilding_in_batches_learns_from_everything(site):
    info = site.index().info()
    assert (info["status"], info["fields"], info["learned_from"], info["unstored"]) == ("ready", ["text"], 180, 0)
    assert site.index().check() == []


def test_the_document_field_is_expanded_and_typed_words_come_first(site):
    typed = ids(site.stock().auto_query("automobile"))
    found = site.ours().auto_query("automobile")
    assert found.count() == len(list(found)) > len(typed) > 0
    assert sorted(ids(found)[: len(typed)]) == sorted(typed)
    assert [result.is_related for result in found] == [result.id not in typed for result in found]
    assert ids(site.ours().filter(text="automobile")) == ids(site.ours().filter(content="automobile")) == ids(found)


def _narrowed_or_exact():
    from haystack.inputs import Exact

    return [
        lambda qs: qs.filter(content=Exact("automobile")),
        lambda qs: qs.filter(content__exact="automobile"),
        lambda qs: qs.filter(text__exact="automobile"),
        lambda qs: qs.filter(text__in=["automobile", "choir"]),
        lambda qs: qs.auto_query('"automobile"'),
        lambda qs: qs.auto_query('"automobile" -garage'),
        lambda qs: qs.filter(title="automobile"),
        lambda qs: qs.filter(text__startswith="auto"),
        lambda qs: qs.filter(text__contains="ara"),
        lambda qs: qs.exclude(content="automobile"),
        lambda qs: qs.narrow("automobile"),
        lambda qs: qs.narrow("text:automobile").narrow('owner_exact:"bob"'),
        lambda qs: qs.filter(year__gte=2005, owner="bob").models(django.apps.apps.get_model("library.Note")),
        lambda qs: qs.all(),
    ]


def test_nothing_else_is_expanded(site):
    for number, ask in enumerate(_narrowed_or_exact()):
        assert sorted(ids(ask(site.ours()))) == sorted(ids(ask(site.stock()))) != [], number


def test_narrowing_and_models_bind_related_results(site):
    found = list(site.ours().auto_query("automobile").narrow('owner_exact:"bob"').models(site.Article))
    assert any(result.is_related for result in found)
    assert {(result.owner, result.model) for result in found} == {("bob", site.Article)}
    assert site.ours().auto_query("automobile").narrow("owner:nobody").count() == 0


def test_added_words_are_highlighted_as_written(site):
    note = site.Note.objects.create(
        title="<b>", body="Garages, brakes and wheels for drivers of cars, clutches, petrol"
    )
    site.search_index(site.Note).update_object(note, using="default")
    found = {result.id: result for result in site.ours().auto_query("automobile").highlight()}
    for result in found.values():
        assert "<em>" in result.highlighted["text"][0]
    snippet = found[f"library.note.{note.pk}"].highlighted["text"][0]
    assert re.search("<em>(Garages|brakes|wheels|drivers|cars|clutches|petrol)</em>", snippet)
    assert "<b>" not in snippet


def test_cluster_facets_agree_with_narrowing(site):
    site.configure(EXPAND=None)
    found = site.ours().auto_query("engine")
    for field in ("cluster", "cluster_top", "cluster_path"):
        facets = found.facet(field).facet_counts()["fields"][field]
        assert len(facets) > 1
        assert field == "cluster_path" or sum(count for _, count in facets) == found.count()
        cluster, count = facets[0]
        assert found.narrow(f'{field}:"{cluster}"').count() == found.filter(**{field: cluster}).count() == count
    assert all(site.index().clusters[result.cluster_top].label for result in found)
    assert sum(count for _, count in found.facet("owner").facet_counts()["fields"]["owner"]) == found.count()


def test_any_slice_is_that_part_of_the_whole_list(site):
    whole = [result.id for result in site.ours().auto_query("automobile")]
    for start, stop in ((3, 7), (20, 23), (5, 100), (90, 95)):
        assert [result.id for result in site.ours().auto_query("automobile")[start:stop]] == whole[start:stop]


def test_a_faceted_view(site):
    from django.test import Client

    page = Client().get("/search/", {"q": "automobile"}).text
    link, count = re.search(r'href="(.*?)">(\d+)', page).groups()
    assert Client().get(f"/search/{link}").text.count("<li>") == min(int(count), 20)
    assert "(related)" in Client().get("/search/", {"q": "automobile", "page": 2}).text


def test_pages_neither_repeat_nor_skip(site):
    everything = ids(site.ours().auto_query("engine"))
    pages = [ids(site.ours().auto_query("engine")[start : start + 7]) for start in range(0, len(everything) + 7, 7)]
    assert [found for page in pages for found in page] == everything


def test_more_like_this(site):
    source = site.Article.objects.filter(title__contains="choir").first()
    alike = site.ours().more_like_this(source)[:5]
    assert f"library.article.{source.pk}" not in ids(alike)
    assert [set(result.title.split()) <= set(support.TOPICS["music"].split()) for result in alike] == [True] * 5
    notes = site.ours().models(site.Note).exclude(owner="bob").more_like_this(source)[:3]
    assert [(result.model, result.owner != "bob") for result in notes] == [(site.Note, True)] * 3
    assert list(site.ours().more_like_this(site.Note(pk=999))) == []


def test_spelling(site):
    assert site.ours().auto_query("engine").spelling_suggestion("orchestro") == "orchestra"


def test_update_index_keeps_the_model_fresh(site):
    before = {result.id: result.cluster for result in site.ours().all()}
    added = site.Note.objects.create(title="zeppelin", body="engine petrol garage")
    gone = site.Article.objects.first()
    del before[f"library.article.{gone.pk}"]
    gone.delete()
    command("update_index", remove=True)
    after = {result.id: result.cluster for result in site.ours().all()}
    assert after.pop(f"library.note.{added.pk}") in site.index().clusters
    assert after == before
    assert (site.index().status, site.index().info()["unstored"]) == ("ready", 0)

    site.Note.objects.bulk_create(site.Note(title="zeppelin airship", body=f"hangar n{n}") for n in range(90))
    command("update_index")
    assert site.index().status == "ready"
    assert "airship" in dict(site.index().thesaurus.related("zeppelin"))


def test_an_existing_whoosh_index_works_at_once_and_learns_at_the_next_update(site, tmp_path):
    from django.conf import settings

    site.configure(PATH=str(shutil.copytree(settings.HAYSTACK_CONNECTIONS["stock"]["PATH"], tmp_path / "old")))
    typed = sorted(ids(site.stock().auto_query("automobile")))
    assert sorted(ids(site.ours().auto_query("automobile").highlight().facet("cluster"))) == typed
    assert site.ours().more_like_this(site.Article.objects.first())[:3]
    command("update_index")
    assert site.ours().auto_query("automobile").count() > len(typed)


def test_curation_in_a_config_file_survives_a_rebuild(site, tmp_path):
    site.configure(TRSM={"config": tmp_path / "trsm.toml", "learn_from": "owner:alice", "prefix": "auto_"})
    command("rebuild_index", interactive=False)
    site.index().thesaurus.add("jalopy", "automobile")
    command("rebuild_index", interactive=False)
    assert site.ours().auto_query("jalopy").count() > 0
    assert site.index().info()["learned_from"] == site.ours().filter(owner="alice").count()
    assert site.ours().all()[0].auto_cluster in site.index().clusters


def test_without_expand_the_results_are_haystacks_own(site):
    site.configure(EXPAND=None)
    command("rebuild_index", interactive=False)
    ours, stock = (found.auto_query("automobile") for found in (site.ours(), site.stock()))
    assert sorted(result.id for result in ours) == sorted(result.id for result in stock) != []


def test_with_expand_sorting_changes_no_count(site):
    found = site.ours().auto_query("automobile")
    assert found.order_by("year").count() == found.count() > sum(not result.is_related for result in found)


def test_curation_survives_a_rebuild_without_a_config_file(site):
    site.index().thesaurus.add("jalopy", "automobile")
    site.index().clusters.rename(site.index().clusters.root.children[0], "First")
    command("rebuild_index", interactive=False, batchsize=20)
    assert site.ours().auto_query("jalopy").count() > 0
    assert list(site.index().clusters.names.values()) == ["First"]


def test_cluster_ids_last_through_relearning_and_a_rebuild(site):
    tops = {cluster.id for cluster in trsm_search.augment(site.index()).clusters.root.children}
    site.Note.objects.bulk_create(site.Note(title="zeppelin", body=f"hangar n{n}") for n in range(90))
    command("update_index")
    assert site.index().info()["learned_from"] == 270
    assert tops < {cluster.id for cluster in site.index().clusters}
    before = sorted((result.id, result.cluster) for result in site.ours().all())
    command("rebuild_index", interactive=False, batchsize=20)
    assert sorted((result.id, result.cluster) for result in site.ours().all()) == before


def test_search_options(site):
    site.configure(EXPAND=None, TRSM={"expand": False})
    assert site.ours().auto_query("automobile").count() == site.stock().auto_query("automobile").count()
    site.configure(TRSM={"related": 2, "expand": True})
    assert sum(result.is_related for result in site.ours().auto_query("automobile").order_by("year")) == 2


@pytest.mark.parametrize("options", [{"expnad": True}, {"cluster_share": 3}, {"theta": 0}, ["expand"]])
def test_bad_options_are_refused(site, options):
    site.configure(TRSM=options)
    with pytest.raises(ImproperlyConfigured, match="TRSM"):
        site.index()


def test_an_empty_index_and_ram_storage(site):
    command("clear_index", interactive=False)
    assert site.ours().auto_query("automobile").count() == 0
    site.configure(STORAGE="ram")
    command("rebuild_index", interactive=False)
    assert any(result.is_related for result in site.ours().auto_query("automobile"))
