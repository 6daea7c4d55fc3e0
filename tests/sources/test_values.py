from datetime import datetime

import pytest

from trsm_search.sources.values import READINGS, TypeChooser

MAY = datetime(2024, 5, 3)


def chosen(values):
    chooser = TypeChooser()
    for value in values:
        chooser.see(value)
    return chooser.choice()


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["12", " 7 ", "n/a", "", 3.5], 12),
        (["1,234", "2.5"], 1234),
        (["1,234", "2,5"], 1.234),
        (["1.234,50 €", "2 €"], 1234.5),
        (["-$1,234.50", "$2"], -1234.5),
        (["1 234", "1'234"], 1234),
        (["0.125"], 0.125),
        (["(3)", "4-", "#DIV/0!"], -3),
        (["１２．５"], 12.5),
        (["1e3", ".5"], 1000),
        (["2024-05-03", "3 May 2024", "May 3rd, 2024", "2024/5/3", "03-May-2024"], MAY),
        (["03/05/2024", "13/05/2024"], MAY),
        (["5/3/2024 12:00 AM", "5/13/2024"], MAY),
        (["03.05.2024"], MAY),
        (["2024-05-03T02:00:00+02:00"], MAY),
        (["Thu, 2 May 2024 19:00:00 -0500 (CDT)"], MAY),
    ],
)
def test_numbers_and_dates_as_people_write_them(values, first):
    assert READINGS[chosen(values)[0]].read(values[0]) == first


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (["1,234", "5"], "whether '1,234' has a decimal mark"),
        (["01/02/2024", "03/03/2024"], "whether '01/02/2024' has its day or its month first"),
        (["12", "many"], "'many' is not a number"),
        (["13/05/2024", "05/13/2024"], "is not a date"),
        (["$5", "€5"], "mixes $ and €"),
        (["10115", "01067"], "'01067' is not a number"),
        (["+4915112345678"], ""),
        ([2**60], ""),
        (["1.2.3"], ""),
        ([True], ""),
        (["red", "blue", "5"], ""),
        (["many", "5"], "'many' is not a number"),
        (["n/a"], ""),
    ],
)
def test_what_stays_text_and_why(values, reason):
    reading, said = chosen(values)
    assert (reading, reason in said, bool(said)) == (None, True, bool(reason))
