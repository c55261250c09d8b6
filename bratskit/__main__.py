import sys

from bratskit.cli.main import main

sys.exit(main())
