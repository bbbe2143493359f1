"""Settings, by precedence: flag, environment, config.toml, default."""

import getpass
import tomllib
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import platformdirs
from pydantic import Field, TypeAdapter, ValidationError, field_validator, model_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from keepwell.domain import MAX_NAME, InvalidInput, Section
from keepwell.home import home_for
from keepwell.inference.llm_options import LLMOptions
from keepwell.inference.options import ModelOptions
from keepwell.language.judge import ContradictionPolicy
from keepwell.policies.access import ProjectPolicy, TeamPolicy, project_name
from keepwell.policies.blocks import BlockPolicy
from keepwell.policies.decay import DecayPolicy, RetentionPolicy
from keepwell.policies.profile import ProfilePolicy
from keepwell.policies.safety.quarantine import QuarantinePolicy
from keepwell.policies.safety.redaction import RedactionPolicy
from keepwell.policies.safety.sensitivity import LABELS, SensitivityPolicy
from keepwell.policies.serving import HttpPolicy, QuotaPolicy
from keepwell.retrieval.fusion import RecallPolicy

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WEIGHTS = Path(__file__).with_name("weights")
MEMORY_ENCODER = str(WEIGHTS / "encoder")


class ModelSettings(ModelOptions):
    """Each model is a hub name or a folder."""

    multilingual: bool = False
    """Changes the defaults below to one encoder for some fifty languages."""
    encoder: str = Field(default=ENGLISH_ENCODER, min_length=1)
    memory_encoder: str = MEMORY_ENCODER
    """A second encoder, for memories only. Empty for none, as it is with another `encoder`."""
    turn_encoder: str = "intfloat/e5-small-v2"
    """A second encoder, for turns only. Empty for none."""
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """For `deep` recall. Empty for none."""
    reader: str = str(WEIGHTS / "reader")
    """Labels memories, judges them and extracts them from turns. Empty for none."""
    other_languages: bool = True
    """Whether the multilingual encoder is prepared, to be loaded when another language is met."""

    @model_validator(mode="before")
    @classmethod
    def _dependent_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if TypeAdapter(bool).validate_python(given.get("multilingual", False)):
            given = {"encoder": MULTILINGUAL_ENCODER, "turn_encoder": "", "reranker": "", **given}
        if given.get("encoder", ENGLISH_ENCODER) != ENGLISH_ENCODER:
            given = {"memory_encoder": "", **given}
        return given


class ExtractionSettings(Section):
    enabled: bool = True
    """Whether memories are drawn from recorded turns."""
    approve: bool = False
    """Holds each extracted memory until the person releases it."""


class ReflectionSettings(Section):
    importance: float = Field(default=4.0, gt=0)
    """How much importance must gather before `review` offers clusters. A memory has 0.5."""


class LLMSettings(LLMOptions):
    send_sensitive: tuple[str, ...] = ()
    """The sensitive labels, such as "health", whose text may be sent."""
    retire_stated: bool = False
    """Lets a verdict retire a stated memory, rather than only a guess, for a later stated one."""

    @field_validator("send_sensitive")
    @classmethod
    def _known_labels(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [label for label in labels if label not in LABELS]:
            raise ValueError(f'"{unknown[0]}" is not a sensitive label; use {", ".join(LABELS)}')
        return labels


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        raise InvalidInput("this account has no login name; set KEEPWELL_USER") from None


def _local_zone() -> str:
    import tzlocal

    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return "UTC"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="KEEPWELL_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    home: Path = Field(default_factory=lambda: home_for(None))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("keepwell"))
    user: str = Field(default_factory=_login_name, min_length=1, max_length=MAX_NAME)
    project: str | None = None
    agent: str | None = Field(default=None, min_length=1, max_length=MAX_NAME)
    database_url: str | None = Field(default=None, repr=False)
    timezone: str = Field(default_factory=_local_zone)

    models: ModelSettings = ModelSettings()
    recall: RecallPolicy = RecallPolicy()
    projects: dict[str, ProjectPolicy] = Field(default={})
    team: TeamPolicy = TeamPolicy()
    http: HttpPolicy = HttpPolicy()
    quota: QuotaPolicy = QuotaPolicy()
    contradictions: ContradictionPolicy = ContradictionPolicy()
    decay: DecayPolicy = DecayPolicy()
    retention: RetentionPolicy = RetentionPolicy()
    redaction: RedactionPolicy = RedactionPolicy()
    sensitive: SensitivityPolicy = SensitivityPolicy()
    quarantine: QuarantinePolicy = QuarantinePolicy()
    extraction: ExtractionSettings = ExtractionSettings()
    reflection: ReflectionSettings = ReflectionSettings()
    llm: LLMSettings = LLMSettings()
    profile: ProfilePolicy = ProfilePolicy()
    blocks: dict[str, BlockPolicy] = Field(default={})

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @field_validator("home")
    @classmethod
    def _present_home(cls, path: Path) -> Path:
        return home_for(path)

    @field_validator("cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("not a time zone; use a name such as Asia/Tokyo") from None

    @field_validator("projects")
    @classmethod
    def _by_project_name(cls, policies: dict[str, ProjectPolicy]) -> dict[str, ProjectPolicy]:
        """A policy must not miss its project because of how the name is spelled."""
        return {
            project_name(name): policy.model_copy(
                update={"may_read": tuple(map(project_name, policy.may_read))}
            )
            for name, policy in policies.items()
        }

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, _ConfigFile(settings_cls)


class _ConfigFile(PydanticBaseSettingsSource):
    """config.toml, in the home that the flags and the environment chose."""

    def get_field_value(self, field: Any, field_name: str) -> tuple[Any, str, bool]:
        return None, field_name, False

    def __call__(self) -> dict[str, Any]:
        path = home_for(self.current_state.get("home")) / "config.toml"
        try:
            config = tomllib.loads(path.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError) as error:
            raise InvalidInput(f"{path} can't be read as UTF-8 TOML: {error}") from None
        if "home" in config:
            raise InvalidInput(f"{path}: home can't be set from inside it; use KEEPWELL_HOME")
        models = config.get("models")
        for key, name in models.items() if isinstance(models, dict) else ():
            if isinstance(name, str) and name.startswith("."):  # not wherever a client starts us
                models[key] = str(path.parent.absolute() / name)  # type: ignore[index]
        return config


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"] if part != "[key]")
        problem = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise InvalidInput(
            f"setting {name}: {problem.removeprefix('Value error, ')}; "
            "correct it in config.toml or the KEEPWELL_ variables"
        ) from None
    except SettingsError as error:
        raise InvalidInput(f"{error}; check the KEEPWELL_ variables") from None
