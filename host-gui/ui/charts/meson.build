charts_sources = []
