"""The LLM as a labeler, and as a writer of new sentences."""

from seqal.annotators.job import Guess, Job
from seqal.annotators.llm import prompts
from seqal.annotators.llm.asking import Asker
from seqal.annotators.llm.demonstrations import choose_examples
from seqal.annotators.llm.endpoint import Endpoint
from seqal.annotators.llm.replies import read_tags
from seqal.annotators.llm.writing import Written, write_sentences
from seqal.config import LLMConfig
from seqal.errors import ConfigError, counted
from seqal.formats.reading import tell
from seqal.tagset import label_named, no_such_label


class LLMLabeler:
    """Making one checks its settings, and sends nothing."""

    def __init__(self, config: LLMConfig) -> None:
        self.name, self._endpoint = f"llm:{config.model}", Endpoint(config)

    def label(self, job: Job) -> list[Guess]:
        """Whole sentences are asked, so questions on the same sentence share a reply."""
        sentences = [question.tokens for question in job.questions]
        requests = [
            prompts.labelling(job, words, examples)
            for words, examples in zip(sentences, choose_examples(job), strict=True)
        ]
        asker = Asker(self._endpoint, job.folder)
        replies = asker.ask(requests)
        guesses = [
            read_tags(reply or "", words, job.answers.tagset)
            for reply, words in zip(replies, sentences, strict=True)
        ]
        if unusable := guesses.count(None) - replies.count(None):
            cause = "its reply was cut off, was a refusal, or did not fit the words"
            tell([f"the LLM abstained on {counted(unusable, 'question')}, as {cause}"])
        unsent = (asker.at_cap and reply is None for reply in replies)
        return [[] if is_unsent else one for one, is_unsent in zip(guesses, unsent, strict=True)]

    def write(self, job: Job, label: str, count: int) -> list[Written]:
        """Up to `count` new sentences that have the label, each as its words and IOB2 tags."""
        tagset = job.answers.tagset
        if tagset.scheme == "plain":
            raise ConfigError(
                "the LLM writes sentences around entities, and this project has plain tags; "
                "add text that has the label to the pool instead"
            )
        if not (known := label_named(label, tagset)):
            raise ConfigError(no_such_label(label, tagset))
        asker = Asker(self._endpoint, job.folder)
        written = write_sentences(asker, job, known, count)
        if len(written) < count and not asker.at_cap:
            got = f"{len(written):,} of {counted(count, 'sentence')}"
            tell(
                [f"the LLM wrote {got}; its other tries were repeats, unreadable or had no {known}"]
            )
        return written
