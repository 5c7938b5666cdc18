"""Yes-no questions needed to type known entities, beside the best fixed order of questions.

python benchmarks/yes_no.py DATA ja_gsd_ne
"""

import tempfile
from collections import Counter
from functools import cache

from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.oracle import Oracle
from seqal.tagset import spans_of

TREE = {
    "names": ["PERSON", "ORG", "GPE", "LOC", "FAC", "NORP", "PRODUCT", "EVENT",
              "WORK_OF_ART", "LAW", "LANGUAGE", "PET_NAME", "MOVEMENT"],
    "numbers": ["QUANTITY", "MONEY", "PERCENT", "ORDINAL", "CARDINAL"],
    "times": ["DATE", "TIME"],
    "other": ["TITLE_AFFIX", "PHONE"],
}  # fmt: skip
# A round asks this share of the questions so far, and at least so many.
GROWTH, SMALLEST_ROUND = 0.2, 200


def best_fixed(counts: Counter[str]) -> int:
    """The fewest questions of any one decision tree, made knowing the true counts.

    Within a group, labels are best tried from the commonest down, so only those are searched.
    """
    groups = [
        sorted((one for one in labels if counts[one]), key=counts.__getitem__)[::-1]
        for labels in TREE.values()
    ]

    @cache
    def cost(left: tuple[tuple[str, ...], ...]) -> int:
        if sum(map(len, left)) < 2:
            return 0
        choices = []
        for number, group in enumerate(left):
            others = left[:number] + left[number + 1 :]
            choices.append(cost((*others, group[1:])[: len(left) - (len(group) == 1)]))
            if others:
                choices.append(cost((group,)) + cost(others))
        return sum(counts[label] for group in left for label in group) + min(choices)

    return cost(tuple(tuple(group) for group in groups if group))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("--strategies", nargs="+", default=["eig"])
    given = options.parse_args()
    pool = read_split(given.data / given.corpus, "train")
    spans = [(n, *span) for n, tags in enumerate(pool.sentence_tags()) for span in spans_of(tags)]
    fixed, oracle = best_fixed(Counter(label for *_, label in spans)), Oracle(pool, TREE)
    print_row("best fixed order", f"{fixed / len(spans):.2f}")
    for strategy in given.strategies:
        with tempfile.TemporaryDirectory() as folder:
            cache_folder = given.out / given.corpus / "cache"
            project = seqal.Project.create(
                folder, pool, settings={"tree": TREE}, cache=cache_folder
            )
            found = project.pose(span[:3] for span in spans)
            project.answer_all(seqal.Reply.to(one, True) for one in found)
            wanted, asked = {span[:3] for span in spans}, 0
            while questions := [
                one
                for one in project.ask(f"{max(SMALLEST_ROUND, int(GROWTH * asked))}q", strategy)
                if (one.sentence, one.start, one.end) in wanted
            ]:
                project.answer_all(seqal.Reply.to(one, oracle.verdict(one)) for one in questions)
                project.release()
                asked += len(questions)
            typed = project.export(whole_pool=True).sentence_tags()
            right = sum(
                typed[sentence][start] == f"B-{label}" for sentence, start, _, label in spans
            )
            print_row(
                strategy,
                f"{asked / len(spans):.2f}",
                f"{1 - asked / fixed:.0%} fewer",
                f"{right} typed",
            )


if __name__ == "__main__":
    main()
