"""Finding the nodes that are like a text, in a graph of any size."""

import random
import sqlite3
from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from decapod_git import ranking
from decapod_git.subsystems.federation import word_index
from decapod_git.subsystems.federation.model import Node, path_of

from support.sql_work import counted_steps

MANY = 30


@pytest.fixture
def db(monkeypatch):
    monkeypatch.setattr(word_index, "MANY_NODES", MANY)
    with closing(sqlite3.connect(":memory:")) as db:
        for statement in word_index.WORDS.schema:
            db.execute(statement)
        yield db


def node(number, title, body="", **fields):
    return Node(id=f"n-{number:012x}", node_type="lesson", title=title, body=body, **fields)


def put(db, *nodes):
    word_index.WORDS.update(db, {path_of(one.id): msgspec.json.encode(one) for one in nodes})


def alike(db, question, limit=5):
    def query(sql, params):
        return db.execute(sql, params).fetchall()

    found = word_index.most_alike(query, ranking.words_of(question), limit)
    return [int(node_id[2:], 16) for node_id in found]


def crowd(numbers):
    return [node(number, "A note", f"cache login topic{number % 10}") for number in numbers]


def test_a_rare_word_finds_its_node_among_common_ones(db):
    put(db, *crowd(range(100)), node(500, "Invoices", "They are rounded once"))
    assert alike(db, "the login cache rounds an invoice") == [500, 0, 1, 2, 3]


def test_common_words_alone_find_titles_first_then_the_weightiest(db):
    put(db, *crowd(range(100)), node(500, "The login cache"), node(400, "Only the cache"))
    put(db, node(600, "Urgent", "cache login", priority="critical"))
    assert alike(db, "login cache", 3) == [500, 600, 0]


def test_the_work_does_not_grow_with_the_graph(db):
    question = "cache login " + " ".join(f"topic{number}" for number in range(10))
    steps = []
    for numbers in (range(200), range(200, 2000)):
        put(db, *crowd(numbers))
        with counted_steps(db) as counter:
            assert len(alike(db, question)) == 5
        steps.append(counter.steps)
    assert steps[1] < 1.5 * steps[0]


def test_the_answer_does_not_depend_on_the_order_of_indexing(db):
    nodes = crowd(range(100))
    put(db, *nodes)
    questions = ("cache", "topic3", "topic3 topic4 login")
    first = [alike(db, question) for question in questions]
    for one in random.Random(1).sample(nodes, 50):
        put(db, replace(one, title="Another", priority="background"))
        put(db, one)
    assert [alike(db, question) for question in questions] == first


def test_a_changed_retired_or_removed_node_is_not_found_by_its_old_words(db):
    nodes = [node(number, "Zebras") for number in range(4)]
    put(db, *nodes)
    put(db, replace(nodes[0], title="Horses", priority="background"))
    put(db, replace(nodes[1], status="deprecated"))
    word_index.WORDS.update(db, {path_of(nodes[2].id): None})
    assert alike(db, "zebra") == [3]
    assert alike(db, "horse") == [0]


@pytest.mark.parametrize(
    ("title", "question"),
    [
        ("Retrying uploads", "retried upload"),
        ("Use one DB", "which db?"),
        ("Crème brûlée", "CREME"),
        ("数据库连接池", "连接"),
        ("Keep it near", 'NEAR( "heading: * OR'),
    ],
)
def test_a_word_is_found_as_people_type_it(db, title, question):
    put(db, node(1, title), node(2, "Something else"))
    assert alike(db, question) == [1]
