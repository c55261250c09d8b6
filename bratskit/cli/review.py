"""List the places of a result that most need checking, or mark its mask as reviewed."""

from argparse import ArgumentParser, Namespace

from bratskit.cli.options import add_json_option, add_result_argument
from bratskit.cli.printing import print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_result_argument(parser)
    parser.add_argument(
        "--mark-reviewed", action="store_true", help="record that you have checked the mask as it is now"
    )
    parser.add_argument(
        "--second-opinion", action="store_true", help="also run the other network (needs --keep-aligned)"
    )
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.analysis.review import Review
    from bratskit.storage.result_folder import ResultFolder, load_result

    if arguments.mark_reviewed:
        ResultFolder(arguments.result).mark_reviewed()
        return print("The mask is marked as reviewed, until it is next edited.")
    result, second = load_result(arguments.result, with_aligned=arguments.second_opinion), None
    if arguments.second_opinion:
        from bratskit.segmentation.second_opinion import second_opinion

        second = second_opinion(result)
    places = [
        place.as_json() for place in Review(result.labels, result.original, result.probabilities, second).places()
    ]
    if arguments.json:
        return print_json({"places": places, "reviewed": result.reviewed})
    rows = ([str(place["centre_ras_mm"]), str(place["doubt_ml"]), place["proposal"]] for place in places)
    return print_table(["centre, RAS mm", "doubt mL", "proposal"], rows)
