"""Follow one sentence through a model: every number on the way, and a page that draws them."""

from zhuyi.inspection.inspecting import inspect
from zhuyi.inspection.page import content_security_policy
from zhuyi.inspection.parts import load_parts
from zhuyi.inspection.result import Inspection

__all__ = ["Inspection", "content_security_policy", "inspect", "load_parts"]
