"""The models and texts that these tests share. None of the texts is among the export's probes."""

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

TEXTS = [
    "The spare key is under the blue flowerpot by the back door.",
    "Coffee",
    "We DEPLOY on Tuesdays, never on a Friday. " * 70,
    "Mi hermana vive en Sevilla y trabaja de enfermera.",
    "Use tabs, not spaces, in src/app/Makefile",
    "我们决定用数据库保存用户设置",
]
PAIRS = [
    ("Where is the spare key?", TEXTS[0]),
    ("When do we deploy?", TEXTS[2]),
    ("I drink coffee every morning.", "I never drink coffee."),
    ("Ana is a nurse in Seville.", "Ana has a job."),
]
