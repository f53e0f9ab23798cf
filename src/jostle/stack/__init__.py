"""How a stack of defenses decides one request, for the library, the gateway and the audit."""

from jostle.stack.engine import Admission, Stack
from jostle.stack.steps import Step

__all__ = ["Admission", "Stack", "Step"]
