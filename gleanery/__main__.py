from gleanery.shared_names import share

share("pipelines", "cleaning")

from gleanery.cli import main  # noqa: E402

main()
