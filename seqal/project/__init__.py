"""The loop: ask, answer, train. `Project` is the only writer of its store."""

import logging
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from seqal.answering import Intake, Receipt
from seqal.config import ConfigSource, load_config
from seqal.corpus import Corpus
from seqal.errors import ProjectError, counted
from seqal.files import StrPath, is_occupied, staged
from seqal.labels import LabelBook
from seqal.project.answers import Answers, commit
from seqal.project.asking import Asking
from seqal.project.core import CACHE, DATABASE, WARM_START, write_config
from seqal.store import events
from seqal.store.database import Database, Transaction
from seqal.store.exporting import exported
from seqal.store.history import History
from seqal.tagged import TaggedCorpus
from seqal.tagset import Scheme

if TYPE_CHECKING:
    from seqal.annotators.crowd import Aggregate
    from seqal.founding import Text
    from seqal.matching import Match

logger = logging.getLogger("seqal")


class Project(Asking, Answers):
    """A pool of text, and the questions asked and answers given about it, in a folder.

    Each call sees what other processes have done. Each change is whole and on disk when its call
    returns. Use `create` or `open` to get one.
    """

    @classmethod
    def open(cls, path: StrPath, *, cache: StrPath | None = None) -> Project:
        """`cache` is a folder for features, which projects may share, in place of its own."""
        return cls(path, cache)

    @classmethod
    def create(
        cls,
        path: StrPath,
        pool: Text | Sequence[TaggedCorpus | Corpus],
        labels: Sequence[str] | None = None,
        *,
        labelled: Text | None = None,
        test: Text | None = None,
        dev: Text | None = None,
        scheme: Scheme | None = None,
        warm_start: StrPath | None = None,
        label_map: Mapping[str, str] | None = None,
        config: ConfigSource = "default",
        settings: Mapping[str, Any] | None = None,
        cache: StrPath | None = None,
    ) -> Project:
        """Make a project in a new or empty folder, and download its encoder.

        Tags in `pool` give label names and nothing else. Those in `labelled` become answers, and
        those in `test` are only scored against. Training keeps the weights that do best on `dev`.
        """
        from seqal import founding
        from seqal.matching import recut

        folder = Path(path)
        _refuse_occupied(folder)
        parts = founding.as_parts(pool)
        labelled, test, dev = map(founding.as_optional, (labelled, test, dev))
        text = Corpus.join([part.corpus for part in parts])
        if labelled is not None:
            text = recut(text, labelled)
        chosen = load_config(config, settings)
        source = founding.find_source(warm_start, label_map, chosen, text)
        found = [part.tagset for part in (labelled, *parts, test, dev) if part]
        if source and not any(tagset.labels for tagset in found):
            found.append(source.renamed)
        book = founding.first_labels(labels, scheme, found)
        settled = founding.first_config(chosen, text, source, book.tagset)
        with staged(folder, private=True) as draft:
            draft.mkdir()
            write_config(draft, settled)
            with Database.create(draft / DATABASE).transaction(write=True) as transaction:
                transaction.append(events.Created(uuid.uuid4().hex))
                transaction.append(book)
                transaction.append(events.TextAdded(transaction.put_text(text), text.split_by))
                if source:
                    transaction.append(events.WarmStarted())
                held_out: dict[Literal["test", "dev"], TaggedCorpus | None] = {
                    "test": test,
                    "dev": dev,
                }
                for kind, tagged in held_out.items():
                    if tagged is not None:
                        tagged.require_tags(book.scheme, f"the {kind} text")
                        stored = transaction.put_text(tagged.corpus)
                        transaction.append(events.ScoringSetAdded(kind, stored, tagged.tags))
            if labelled is not None:
                cls(draft).add(labelled=labelled)
            if source:
                from seqal.models.transfer import starting_model

                kept = Path(cache or draft / CACHE)
                starting_model(source, book.tagset, settled, text, kept).save(draft / WARM_START)
            _refuse_occupied(folder)
        return cls(folder, cache)

    def add(
        self,
        *texts: Text,
        labelled: Text | None = None,
        annotator: str | None = None,
        force: bool = False,
    ) -> Receipt:
        """Put more text in the pool, and take the tags in `labelled` as answers.

        Of a file that was added before, only what it has gained is added. Labelled sentences that
        are not in the pool come after it. Tags that were imported before undo no later correction,
        unless `force` is set.
        """
        from seqal import founding
        from seqal.matching import match, new_part, replies_of
        from seqal.models import hub

        labelled = founding.as_optional(labelled)
        corpora = [founding.as_tagged(text).corpus for text in texts]
        if any(hub.cannot_read(self.config, corpus) for corpus in corpora):
            logger.warning(
                "This text is not English, and the project's encoder reads only English. "
                "For a good model, export the answers to a project made with --config multilingual."
            )
        with self._writing() as (history, transaction):
            for corpus in corpora:
                new = new_part(history.pool, history.pool_parts, corpus)
                if len(new) < len(corpus):
                    logger.warning(f"Left out {len(corpus) - len(new):,} sentences added before.")
                if len(new):
                    self._extend_pool(new, transaction)
            if labelled is None:
                return Receipt()
            labelled.require_tags(history.labels.scheme, "the labelled text")
            if labelled.predicted:
                logger.warning(
                    "The labelled tags are a model's predictions; they now count as answers."
                )
            matches = match(history.pool, labelled)
            sentences = self._seat(labelled.corpus, matches, history, transaction)
            replies = replies_of(labelled, matches, sentences)
            return commit(Intake(history, annotator, force=force).check(replies), transaction)

    def add_label(self, name: str) -> None:
        """Earlier answers become weak evidence against it, and the likeliest are asked again."""
        self._change_labels(lambda labels: labels.add(name))

    def rename_label(self, name: str, new_name: str) -> None:
        self._change_labels(lambda labels: labels.rename(name, new_name))

    def merge_label(self, name: str, into: str) -> None:
        self._change_labels(lambda labels: labels.merge(name, into))

    def remove_label(self, name: str) -> None:
        """Its entities count as `O` from now on. Adding the label again brings them back."""
        self._change_labels(lambda labels: labels.remove(name))

    def export(
        self, *, whole_pool: bool = False, holdout: bool = False, machine: bool = False
    ) -> TaggedCorpus:
        """People's answers, with `?` for unknown: the sentences that have any, or all.

        Held-out documents come only with `holdout`, and then alone, so that nothing trains on them.
        With `machine`, machines' labels fill in where people have not answered.
        """
        with self._reading() as history:
            pool, (annotations, open_ended) = history.pool, exported(history, machine)
            wanted = np.isin(np.arange(len(pool)), history.holdout) == holdout
            if not whole_pool:
                has_tag = annotations.known | history.answered
                wanted &= np.logical_or.reduceat(has_tag, pool.sentence_bounds[:-1])
            if not machine:
                answered = np.logical_or.reduceat(history.answered, pool.sentence_bounds[:-1])
                wanted[history.synthetic] &= answered[history.synthetic]
            if written := int(wanted[history.synthetic].sum()):
                logger.warning(f"It has {counted(written, 'sentence')} that an LLM wrote.")
            if not holdout and history.has_holdout_answers:
                logger.warning(
                    "Left out the answers on held-out documents; --holdout exports those."
                )
            if undecided := history.undecided_places(np.flatnonzero(wanted)):
                logger.warning(
                    f"Wrote ? at {counted(undecided, 'place')} in dispute; rule on them with "
                    "`seqal disputes`, or under Agreement in the page."
                )
            if open_ended and not holdout:
                logger.warning(
                    f"Wrote ? for {counted(open_ended, 'span')} answered yes, as an entity may "
                    "begin before such a span or end after it; `seqal query` asks for tags."
                )
            places = np.arange(len(pool))
            for copy, covers in history.copies.items():
                # A copy takes the place of its originals, unless those have answers of their own.
                if wanted[copy] and not annotations.known[pool.words_of(np.array(covers))].any():
                    wanted[covers], places[copy] = False, covers.start
            chosen = np.flatnonzero(wanted)
            chosen = chosen[np.argsort(places[chosen], stable=True)]
            return annotations.to_tagged().select(chosen, places[chosen])

    def aggregate(self, method: str | None = None) -> Aggregate:
        """One tag for each answered word, and how reliable each annotator is."""
        own = self.config.crowd.method
        method = method or ("majority" if own == "latest" else own)
        with self._reading():
            return self._aggregator.table(method)

    def _seat(
        self, labelled: Corpus, matches: list[Match], history: History, transaction: Transaction
    ) -> list[int]:
        """The pool's sentence for each labelled one. Those that it lacks are added to it."""
        from seqal.matching import copies_of

        pool = history.pool
        seats = {n: one.covers.start for n, one in enumerate(matches) if one.fits(pool)}
        misfits = {n: one for n, one in enumerate(matches) if one.covers and n not in seats}
        if misfits:
            copies = history.copies.items()
            made = {(covers, *pool.sentence(copy)): copy for copy, covers in copies}
            for n, one in list(misfits.items()):
                if (key := (one.covers, *one.words)) in made:
                    seats[n] = made[key]
                    del misfits[n]
        if absent := [n for n, one in enumerate(matches) if not one.covers]:
            seats |= {n: seat for seat, n in enumerate(absent, len(history.pool))}
            numbers = np.array([matches[n].number for n in absent])
            self._extend_pool(labelled.select(numbers), transaction)
            logger.warning(
                f"Added {counted(len(absent), 'labelled sentence')} that the pool lacked."
            )
        if misfits:
            seats |= {n: seat for seat, n in enumerate(misfits, len(history.pool))}
            originals = tuple(
                (seats[n], one.covers.start, one.covers.stop) for n, one in misfits.items()
            )
            stored = transaction.put_text(copies_of(pool, list(misfits.values())))
            transaction.append(events.TextAdded(stored, copies=originals))
            history.catch_up(transaction)
            logger.warning(
                f"Copied {counted(len(misfits), 'sentence')} to the end of the pool, as an entity "
                "there splits a word or joins sentences. The originals may still be asked; until "
                "they are answered, an export has the copies in their place."
            )
        return [seats[n] for n in range(len(matches))]

    def _change_labels(
        self, change: Callable[[LabelBook], LabelBook], person: str | None = None
    ) -> None:
        with self._writing() as (history, transaction):
            transaction.append(change(history.labels), person)


def _refuse_occupied(folder: Path) -> None:
    if folder.is_file() or is_occupied(folder):
        raise ProjectError(f"{folder} already exists; a project needs a new or empty folder")
