"""Every set: where it comes from, and what it held when the published figures were measured."""

from benchmarks.data import debian, dictionary, everyday, judged, labelled
from benchmarks.data.downloads import Published

FROM_DEBIAN = {name: manual.make for name, manual in everyday.MANUALS.items()}
FROM_DEBIAN |= {"packages": everyday.catalogue, "dictionary": dictionary.make, "wordnet": debian.wordnet}


def _under(address: str, *names: str) -> dict[str, str]:
    return {name: f"{address}/{name}" for name in names}


_GLASGOW = "https://ir.dcs.gla.ac.uk/resources/test_collections"
_GITHUB = "https://raw.githubusercontent.com"
_TYDIQA = f"{_GITHUB}/rifkiaputri/IDK-MRC/aaf0f7aef133707defe08c451002ae60c54b3366/dataset/baseline/tydiqa"
_NEWS = f"{_GITHUB}/KamigonNoMercy/indonesian-news-intelligence-apps/83ab1299aded000ca2b8c97495d06b5c56c4d078"
_INSPEC = f"{_GITHUB}/snkim/AutomaticKeyphraseExtraction/51f66d3a3174b7c6eba84e2d57b50afaa017124a"
_CARROT = f"{_GITHUB}/carrot2/carrot2/a1259cf3b673a3ce451ed41a4eb099863283ad12/core/carrot2-source-ambient"

PUBLISHED = {
    "cacm": Published(_under(f"{_GLASGOW}/cacm", "cacm.tar.gz"), judged.cacm),
    "cisi": Published(_under(f"{_GLASGOW}/cisi", "cisi.tar.gz"), judged.cisi),
    "cranfield": Published(_under(f"{_GLASGOW}/cran", "cran.tar.gz"), judged.cranfield),
    "med": Published(_under(f"{_GLASGOW}/medl", "med.tar.gz"), judged.med),
    "npl": Published(_under(f"{_GLASGOW}/npl", "npl.tar.gz"), judged.npl),
    # The claims are under CC BY 4.0, and the abstracts under ODC-By 1.0.
    "scifact": Published(
        _under("https://public.ukp.informatik.tu-darmstadt.de/thakur/BEIR/datasets", "scifact.zip"), judged.scifact
    ),
    "id-tydiqa": Published(_under(_TYDIQA, "train.json", "valid.json", "test.json"), judged.tydiqa),
    # This is the copy that scikit-learn keeps.
    "20ng": Published({"20news-bydate.tar.gz": "https://ndownloader.figshare.com/files/5975967"}, labelled.newsgroups),
    # Fondazione Ugo Bordoni allows its use for any research.
    "ambient": Published(_under(f"{_CARROT}/src/ambient", "topics.txt", "results.txt", "STRel.txt"), labelled.ambient),
    "bbc": Published(
        _under("http://mlg.ucd.ie/files/datasets", "bbc-fulltext.zip"),
        labelled.bbc,
        "the BBC owns these articles, which are offered only for non-commercial research.",
    ),
    "id-news": Published(
        _under(f"{_NEWS}/data/splits", "train.csv", "val.csv", "test.csv"),
        labelled.indonesian_news,
        "these articles were copied from detik.com, and we know of no licence for them.",
    ),
    "inspec": Published(
        _under(_INSPEC, "Hulth2003.tar.gz"),
        labelled.inspec,
        "The IET supplied these abstracts for a study, and we know of no licence for other uses.",
    ),
}

#: See `layout.fingerprint`.
FINGERPRINTS = {
    "postgres": "4afd8d16f9b7ab67",
    "exim": "12a23222fdfb3045",
    "python": "6aa7722b3c8c34ba",
    "packages": "6acae36963f4b255",
    "dictionary": "d716cd16f52eba17",
    "wordnet": "b862ecdbc4f73c51",
    "cacm": "36dcb25fe99a9da9",
    "cisi": "9e0e30b1c93d9eae",
    "cranfield": "6c490efac44643bb",
    "med": "fb7fc9fbb42b0afa",
    "npl": "0bd6c7c927b94d3e",
    "scifact": "273b634e77f6fe71",
    "id-tydiqa": "7ab8d699be86f04e",
    "20ng": "ec43a7c0d917b71a",
    "bbc": "4a698b3abd5db45a",
    "id-news": "41b7dd2249a7815f",
    "inspec": "7b281d3f45efac9e",
    "ambient": "d98d7dab62892941",
}
