caret_library(gym caret_agent)
