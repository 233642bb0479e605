import pytest

DOMAIN = """
domain shop {
    requirements = { REQUIREMENTS };
    types { shelf : object; size : {@small, @large}; };
    pvariables {
        GOAL(shelf, size) : { non-fluent, real, default = 1.0 };
        stock(shelf, size) : { state-fluent, real, default = 0.0 };
        sign : { state-fluent, size, default = @small };
        day : { state-fluent, int, default = 0 };
        order(shelf, size) : { action-fluent, real, default = 0.0 };
        show : { action-fluent, size, default = @small };
        open : { action-fluent, bool, default = false };
        OBSERVED
    };
    cpfs {
        stock'(?s, ?z) = stock(?s, ?z) / 2 + order(?s, ?z);
        sign' = show;
        day' = day + 1;
        SEEN
    };
    reward = open + (sign' == @large) - (sum_{?s : shelf, ?z : size} [pow[stock'(?s, ?z) - GOAL(?s, ?z), 2]]);
    action-preconditions {
        forall_{?s : shelf, ?z : size} [order(?s, ?z) >= 0];
        forall_{?s : shelf, ?z : size} [order(?s, ?z) <= 4 + GOAL(?s, ?z)];
    };
    state-invariants { day >= 0; (max_{?s : shelf} [stock(?s, @small)]) <= 99; };
}
"""
INSTANCE = """
non-fluents three {
    domain = shop;
    objects { shelf : {top, bottom, middle}; };
    non-fluents { GOAL(bottom, @large) = 4.0; };
}
instance week {
    domain = shop;
    non-fluents = three;
    init-state { stock(middle, @small) = 2.0; };
    max-nondef-actions = pos-inf;
    horizon = 4;
    discount = 1.0;
}
"""


def write_shop(folder, requirements, observed, seen):
    domain = DOMAIN.replace("REQUIREMENTS", requirements).replace("OBSERVED", observed).replace("SEEN", seen)
    files = [folder / "domain.rddl", folder / "instance.rddl"]
    for file, text in zip(files, [domain, INSTANCE], strict=True):
        file.write_text(text)
    return [str(file) for file in files]


@pytest.fixture
def shop(tmp_path):
    """Its best return is 8: 2 a step, with each stock at its goal."""
    return write_shop(tmp_path, "reward-deterministic", "", "")


@pytest.fixture
def hidden_shop(tmp_path):
    return write_shop(tmp_path, "partially-observed", "seen : { observ-fluent, int };", "seen = day';")
