"""List the places of a result that most need checking, or mark its mask as reviewed."""

from argparse import ArgumentParser, Namespace

from bratskit.cli.exams import add_exam_argument, exam_from, folder_from
from bratskit.cli.options import add_json_option
from bratskit.cli.printing import print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    text = "record that you have checked the mask as it is now"
    parser.add_argument("--mark-reviewed", action="store_true", help=text)
    text = "also run the other network (needs --keep-aligned); someone else's mask always gets one"
    parser.add_argument("--second-opinion", action="store_true", help=text)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.storage.result_saving import save_work

    if arguments.mark_reviewed:
        folder = folder_from(arguments)
        save_work(exam_from(arguments, with_aligned=False).marked_reviewed(), folder)
        print("The mask is marked as reviewed, until it is next edited.")
        return
    exam = exam_from(arguments)
    second = None
    if arguments.second_opinion or exam.probabilities is None:
        from bratskit.exam.second_opinion import second_opinion

        second = second_opinion(exam)
    places = exam.review(second).places()
    if arguments.json:
        print_json({"places": [place.as_json() for place in places], "reviewed": exam.reviewed})
        return
    rows = [[str(place.as_json()["centre_ras_mm"]), place.proposal] for place in places]
    print_table(["Place (RAS, mm)", "Proposal"], rows)
