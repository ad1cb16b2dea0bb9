from decapod_git.reports import fragment
from decapod_git.subsystems.context.capsule import size_of, within


def of_size(title, size):
    return fragment("spec", title, title, ("word " * size)[: size - len(title)], binding=True)


def test_titles_and_excerpts_may_fill_the_budget_exactly():
    wanted = [of_size("a", 50), of_size("b", 50)]
    assert within(wanted, 100) == wanted
    assert within(wanted, 99) == wanted[:1]


def test_one_that_does_not_fit_makes_way_for_a_smaller_one():
    first, large, small = of_size("a", 50), of_size("b", 200), of_size("c", 30)
    assert within([first, large, small], 100) == [first, small]


def test_the_best_is_shortened_rather_than_left_out():
    best = of_size("a", 500)
    (chosen,) = within([best, of_size("b", 30)], 100)
    assert (chosen.ref, chosen.binding) == ("a", True)
    assert chosen.hash != best.hash


def test_no_budget_is_ever_passed():
    wanted = [of_size("a", 90), of_size("b", 10), of_size("c", 40)]
    for budget in range(150):
        assert sum(map(size_of, within(wanted, budget))) <= budget
