def column(page, title):
    """The cells of the review queue under this heading."""
    number = 1 + page.locator("#queue .stage th").all_text_contents().index(title)
    return page.locator(f"#queue .stage td:nth-child({number})").all_text_contents()
