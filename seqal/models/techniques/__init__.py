"""Ways to learn more from few labels. Each is a setting of the one training routine."""

from seqal.models.feeding import Course
from seqal.models.techniques.adversarial import Adversarial, Generated
from seqal.models.techniques.invariance import Alone, Augmentation, Consistency
from seqal.models.techniques.self_training import SelfTraining
from seqal.models.techniques.tasks import Task
from seqal.models.techniques.term import Term


def terms_of(course: Course) -> list[Term]:
    """What the settings add to the loss on the answers."""
    config = course.config
    wanted: dict[type[Term], object] = {
        SelfTraining: config.self_training.method != "none",
        Augmentation: config.augmentation.copies,
        Alone: config.augmentation.alone_words and course.features.featurizer.in_documents,
        Consistency: config.consistency.of != "none",
        Adversarial: config.training.adversarial,
        Generated: config.training.aral,
    }
    tasks: list[Term] = [Task(course, source) for source in config.training.tasks]
    return [kind(course) for kind, is_on in wanted.items() if is_on] + tasks
