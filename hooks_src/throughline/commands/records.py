from .fields import keep_personal_apart as keep_personal_apart  # MOVED
from .fields import warn_of_secrets as warn_of_secrets  # MOVED
