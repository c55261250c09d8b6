"""The benchmarks print their figures as rows of a Markdown table, ready for the manual."""


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_time(name, seconds, gigabytes=None):
    memory = [f"{gigabytes:.2f} GB"] if gigabytes else []
    print_row(name, f"{seconds:.2f} s", *memory)
