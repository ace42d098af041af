"""Parsing and validation, done once for each distinct document."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isinf

from graphql import (
    DirectiveNode,
    FieldNode,
    FloatValueNode,
    FragmentDefinitionNode,
    GraphQLError,
    GraphQLSchema,
    IntValueNode,
    Node,
    OperationDefinitionNode,
    ValidationRule,
    VariableNode,
    Visitor,
    get_operation_ast,
    parse,
    specified_rules,
    visit,
)

from wakeboard.schema.execution.errors import PARSE_FAILED, VALIDATION_FAILED, Rejected, over_limit
from wakeboard.schema.execution.graphql_internals import VariableCoercer
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.strawberry_internals import validate_document


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """A valid document, and the operation chosen from it."""

    text: str
    operation: OperationDefinitionNode
    fragments: dict[str, FragmentDefinitionNode]
    variables: VariableCoercer
    directive_variables: tuple[str, ...]
    """The variables that @skip and @include read. Each combination of their values has a plan of its own."""
    field_names: frozenset[str]
    has_custom_directives: bool
    weight: int
    """Roughly the bytes of memory that it holds."""


def read_document(schema: GraphQLSchema, text: str, operation_name: str | None, limits: Limits) -> Document:
    try:
        tree = parse(text, max_tokens=limits.tokens, allow_empty_selection_sets=False)
    except GraphQLError as error:
        if f"more than {limits.tokens} tokens" in error.message:
            raise over_limit(f"A document may have at most {limits.tokens} tokens.") from None
        raise Rejected.by_graphql(PARSE_FAILED, [error]) from None

    scanner = _Scanner()
    visit(tree, scanner)
    if scanner.aliases > limits.aliases:
        raise over_limit(f"A document may have at most {limits.aliases} aliases; this one has {scanner.aliases}.")
    if errors := validate_document(schema, tree, (*specified_rules, _NumbersInRange)):
        raise Rejected.by_graphql(VALIDATION_FAILED, errors)

    operation = get_operation_ast(tree, operation_name)
    if operation is None:
        raise Rejected.because(
            VALIDATION_FAILED,
            f"The document has no operation named {operation_name!r}."
            if operation_name
            else "The document has several operations. Choose one with operationName.",
        )
    return Document(
        text=text,
        operation=operation,
        fragments={node.name.value: node for node in tree.definitions if isinstance(node, FragmentDefinitionNode)},
        variables=VariableCoercer(schema, operation),
        directive_variables=tuple(variables_in(scanner.directives)),
        field_names=frozenset(scanner.field_names),
        has_custom_directives=any(node.name.value not in ("skip", "include") for node in scanner.directives),
        weight=8 * len(text) + 600 * tree.token_count,
    )


def variables_in(nodes: Iterable[Node]) -> set[str]:
    scanner = _Scanner()
    for node in nodes:
        visit(node, scanner)
    return scanner.variables


class _NumbersInRange(ValidationRule):
    """graphql-core reads a literal such as 1e999 as infinity, which JSON cannot hold."""

    def enter_float_value(self, node: FloatValueNode | IntValueNode, *_: object) -> None:
        if isinf(float(node.value)):
            self.report_error(GraphQLError("This number is too large. A number may be at most about 1.8e308.", node))

    enter_int_value = enter_float_value


class _Scanner(Visitor):
    def __init__(self) -> None:
        super().__init__()
        self.aliases = 0
        self.field_names: set[str] = set()
        self.directives: list[DirectiveNode] = []
        self.variables: set[str] = set()

    def enter_field(self, node: FieldNode, *_: object) -> None:
        self.aliases += node.alias is not None
        self.field_names.add(node.name.value)

    def enter_directive(self, node: DirectiveNode, *_: object) -> None:
        self.directives.append(node)

    def enter_variable(self, node: VariableNode, *_: object) -> None:
        self.variables.add(node.name.value)
