"""The code of the pictured project, and what each task does to it."""

MONEY = """\
from decimal import Decimal


def parse(text):
    return Decimal(text)


def split(cents, ways):
    \"\"\"Share an amount between people.\"\"\"
    return [cents // ways] * ways
"""
TEST_MONEY = """\
from ledgerly.money import parse, split


def test_parse():
    assert str(parse("1.50")) == "1.50"


def test_split_evenly():
    assert split(900, 3) == [300, 300, 300]
"""
WORKFLOW = """\
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: python{version} -m pytest
"""
POLICY = """\
lease = "12h"

[[gate]]
name = "tests"
run = "python -m pytest -q --junitxml=report.xml"
junit = "report.xml"
pinned = ["tests/**"]
"""
BEGINNING = {
    ".gitignore": "__pycache__/\nreport.xml\n",
    ".github/workflows/test.yml": WORKFLOW.format(version="3.11"),
    "README.md": "# ledgerly\n",
    "ledgerly/__init__.py": "",
    "ledgerly/money.py": MONEY,
    "tests/test_money.py": TEST_MONEY,
}
NEWER_PYTHON = {".github/workflows/test.yml": WORKFLOW.format(version="3.13")}
SPLIT_FIX = {
    "ledgerly/money.py": MONEY.replace(
        "    return [cents // ways] * ways\n",
        "    share, left = divmod(cents, ways)\n"
        "    return [share + 1] * left + [share] * (ways - left)\n",
    ),
    "tests/test_money.py": TEST_MONEY
    + "\n\ndef test_shares_add_up():\n    assert split(1000, 3) == [334, 333, 333]\n",
}
# Title -> a function's name and parameters, its value, and a call with the result that it gives.
FEATURES = {
    "Add up an invoice's lines": ("total(lines)", "sum(lines)", "total([1, 2]) == 3"),
    "Work out VAT": ("vat(cents)", "cents // 5", "vat(1000) == 200"),
    "Number invoices in order": ("number(n)", "f'INV-{n:04}'", "number(7) == 'INV-0007'"),
    "Take a discount off": ("discount(cents, off)", "cents - off", "discount(9, 2) == 7"),
    "Flag overdue invoices": ("overdue(days)", "days > 30", "overdue(31)"),
    "Refund an invoice": ("refund(cents)", "-cents", "refund(5) == -5"),
    "Charge a late fee": ("fee(cents)", "cents * 0.02", "fee(100) == 2"),
}


def feature(title):
    signature, value, check = FEATURES[title]
    name = signature.partition("(")[0]
    test = f"from ledgerly.{name} import {name}\n\n\ndef test_{name}():\n    assert {check}\n"
    return {
        f"ledgerly/{name}.py": f"def {signature}:\n    return {value}\n",
        f"tests/test_{name}.py": test,
    }
