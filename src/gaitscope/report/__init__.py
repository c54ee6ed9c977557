"""Results to see and to take elsewhere: HTML pages, exports and the viewer."""

SIGNATURE = '<meta name="generator" content="gaitscope">'  # by which a page is known to be ours
