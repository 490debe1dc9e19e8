best_engine: str
