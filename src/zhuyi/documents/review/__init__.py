"""What a reviewer is given: a report of what needs a look, and the whole document as XLIFF."""
