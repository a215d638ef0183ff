# Generated from proto/ by generate.py. Do not edit.
# mypy: ignore-errors
import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_DONE: _ClassVar[Outcome]
    OUTCOME_PENDING: _ClassVar[Outcome]
    OUTCOME_IMPLEMENTED_ELSEWHERE: _ClassVar[Outcome]
    OUTCOME_FAILED: _ClassVar[Outcome]

class FailureKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FAILURE_KIND_UNSPECIFIED: _ClassVar[FailureKind]
    FAILURE_KIND_INVALID_INPUT: _ClassVar[FailureKind]
    FAILURE_KIND_DENIED: _ClassVar[FailureKind]
    FAILURE_KIND_THROTTLED: _ClassVar[FailureKind]
    FAILURE_KIND_TRANSIENT: _ClassVar[FailureKind]

class ConditionStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CONDITION_STATUS_UNSPECIFIED: _ClassVar[ConditionStatus]
    CONDITION_STATUS_TRUE: _ClassVar[ConditionStatus]
    CONDITION_STATUS_FALSE: _ClassVar[ConditionStatus]
    CONDITION_STATUS_UNKNOWN: _ClassVar[ConditionStatus]

class ChangeAction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_ACTION_UNSPECIFIED: _ClassVar[ChangeAction]
    CHANGE_ACTION_CREATE: _ClassVar[ChangeAction]
    CHANGE_ACTION_UPDATE: _ClassVar[ChangeAction]
    CHANGE_ACTION_DELETE: _ClassVar[ChangeAction]

class NodeAddressType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NODE_ADDRESS_TYPE_UNSPECIFIED: _ClassVar[NodeAddressType]
    NODE_ADDRESS_TYPE_INTERNAL_IP: _ClassVar[NodeAddressType]
    NODE_ADDRESS_TYPE_EXTERNAL_IP: _ClassVar[NodeAddressType]
    NODE_ADDRESS_TYPE_HOSTNAME: _ClassVar[NodeAddressType]
    NODE_ADDRESS_TYPE_INTERNAL_DNS: _ClassVar[NodeAddressType]
    NODE_ADDRESS_TYPE_EXTERNAL_DNS: _ClassVar[NodeAddressType]

class Purpose(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PURPOSE_UNSPECIFIED: _ClassVar[Purpose]
    PURPOSE_INITIALIZE: _ClassVar[Purpose]
    PURPOSE_REFRESH: _ClassVar[Purpose]
    PURPOSE_CHECK: _ClassVar[Purpose]

class InstanceState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    INSTANCE_STATE_UNSPECIFIED: _ClassVar[InstanceState]
    INSTANCE_STATE_RUNNING: _ClassVar[InstanceState]
    INSTANCE_STATE_STOPPED: _ClassVar[InstanceState]
    INSTANCE_STATE_TERMINATED: _ClassVar[InstanceState]
    INSTANCE_STATE_NOT_FOUND: _ClassVar[InstanceState]
    INSTANCE_STATE_NOT_MANAGED: _ClassVar[InstanceState]
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_DONE: Outcome
OUTCOME_PENDING: Outcome
OUTCOME_IMPLEMENTED_ELSEWHERE: Outcome
OUTCOME_FAILED: Outcome
FAILURE_KIND_UNSPECIFIED: FailureKind
FAILURE_KIND_INVALID_INPUT: FailureKind
FAILURE_KIND_DENIED: FailureKind
FAILURE_KIND_THROTTLED: FailureKind
FAILURE_KIND_TRANSIENT: FailureKind
CONDITION_STATUS_UNSPECIFIED: ConditionStatus
CONDITION_STATUS_TRUE: ConditionStatus
CONDITION_STATUS_FALSE: ConditionStatus
CONDITION_STATUS_UNKNOWN: ConditionStatus
CHANGE_ACTION_UNSPECIFIED: ChangeAction
CHANGE_ACTION_CREATE: ChangeAction
CHANGE_ACTION_UPDATE: ChangeAction
CHANGE_ACTION_DELETE: ChangeAction
NODE_ADDRESS_TYPE_UNSPECIFIED: NodeAddressType
NODE_ADDRESS_TYPE_INTERNAL_IP: NodeAddressType
NODE_ADDRESS_TYPE_EXTERNAL_IP: NodeAddressType
NODE_ADDRESS_TYPE_HOSTNAME: NodeAddressType
NODE_ADDRESS_TYPE_INTERNAL_DNS: NodeAddressType
NODE_ADDRESS_TYPE_EXTERNAL_DNS: NodeAddressType
PURPOSE_UNSPECIFIED: Purpose
PURPOSE_INITIALIZE: Purpose
PURPOSE_REFRESH: Purpose
PURPOSE_CHECK: Purpose
INSTANCE_STATE_UNSPECIFIED: InstanceState
INSTANCE_STATE_RUNNING: InstanceState
INSTANCE_STATE_STOPPED: InstanceState
INSTANCE_STATE_TERMINATED: InstanceState
INSTANCE_STATE_NOT_FOUND: InstanceState
INSTANCE_STATE_NOT_MANAGED: InstanceState

class DescribeRequest(_message.Message):
    __slots__ = ("host_version", "cluster_name")
    HOST_VERSION_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    host_version: str
    cluster_name: str
    def __init__(self, host_version: _Optional[str] = ..., cluster_name: _Optional[str] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("name", "version", "start_id", "capabilities", "provider_id_prefixes", "accepts_bare_provider_ids", "load_balancer_classes", "finalizers", "replaces_generic_finalizer", "predecessor_lease", "predecessor_allocated_pod_cidrs", "limits", "inputs", "annotations")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    START_ID_FIELD_NUMBER: _ClassVar[int]
    CAPABILITIES_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_ID_PREFIXES_FIELD_NUMBER: _ClassVar[int]
    ACCEPTS_BARE_PROVIDER_IDS_FIELD_NUMBER: _ClassVar[int]
    LOAD_BALANCER_CLASSES_FIELD_NUMBER: _ClassVar[int]
    FINALIZERS_FIELD_NUMBER: _ClassVar[int]
    REPLACES_GENERIC_FINALIZER_FIELD_NUMBER: _ClassVar[int]
    PREDECESSOR_LEASE_FIELD_NUMBER: _ClassVar[int]
    PREDECESSOR_ALLOCATED_POD_CIDRS_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    start_id: str
    capabilities: Capabilities
    provider_id_prefixes: _containers.RepeatedScalarFieldContainer[str]
    accepts_bare_provider_ids: bool
    load_balancer_classes: _containers.RepeatedScalarFieldContainer[str]
    finalizers: _containers.RepeatedScalarFieldContainer[str]
    replaces_generic_finalizer: bool
    predecessor_lease: ObjectName
    predecessor_allocated_pod_cidrs: bool
    limits: Limits
    inputs: Inputs
    annotations: _containers.RepeatedCompositeFieldContainer[AnnotationSpec]
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., start_id: _Optional[str] = ..., capabilities: _Optional[_Union[Capabilities, _Mapping]] = ..., provider_id_prefixes: _Optional[_Iterable[str]] = ..., accepts_bare_provider_ids: _Optional[bool] = ..., load_balancer_classes: _Optional[_Iterable[str]] = ..., finalizers: _Optional[_Iterable[str]] = ..., replaces_generic_finalizer: _Optional[bool] = ..., predecessor_lease: _Optional[_Union[ObjectName, _Mapping]] = ..., predecessor_allocated_pod_cidrs: _Optional[bool] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., inputs: _Optional[_Union[Inputs, _Mapping]] = ..., annotations: _Optional[_Iterable[_Union[AnnotationSpec, _Mapping]]] = ...) -> None: ...

class Capabilities(_message.Message):
    __slots__ = ("instances", "load_balancers", "routes", "volumes", "metrics", "fencing", "dry_run", "pod_cidrs")
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    LOAD_BALANCERS_FIELD_NUMBER: _ClassVar[int]
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    VOLUMES_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    FENCING_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    POD_CIDRS_FIELD_NUMBER: _ClassVar[int]
    instances: bool
    load_balancers: bool
    routes: bool
    volumes: bool
    metrics: bool
    fencing: bool
    dry_run: bool
    pod_cidrs: bool
    def __init__(self, instances: _Optional[bool] = ..., load_balancers: _Optional[bool] = ..., routes: _Optional[bool] = ..., volumes: _Optional[bool] = ..., metrics: _Optional[bool] = ..., fencing: _Optional[bool] = ..., dry_run: _Optional[bool] = ..., pod_cidrs: _Optional[bool] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("max_instances_per_call", "max_services_per_call", "max_route_changes_per_call", "max_concurrent_calls", "read_timeout", "write_timeout")
    MAX_INSTANCES_PER_CALL_FIELD_NUMBER: _ClassVar[int]
    MAX_SERVICES_PER_CALL_FIELD_NUMBER: _ClassVar[int]
    MAX_ROUTE_CHANGES_PER_CALL_FIELD_NUMBER: _ClassVar[int]
    MAX_CONCURRENT_CALLS_FIELD_NUMBER: _ClassVar[int]
    READ_TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    WRITE_TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    max_instances_per_call: int
    max_services_per_call: int
    max_route_changes_per_call: int
    max_concurrent_calls: int
    read_timeout: _duration_pb2.Duration
    write_timeout: _duration_pb2.Duration
    def __init__(self, max_instances_per_call: _Optional[int] = ..., max_services_per_call: _Optional[int] = ..., max_route_changes_per_call: _Optional[int] = ..., max_concurrent_calls: _Optional[int] = ..., read_timeout: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., write_timeout: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class Inputs(_message.Message):
    __slots__ = ("endpoints", "readiness_gate_prefixes", "other_services", "service_annotations", "object_json", "config_maps", "node_labels", "node_readiness")
    ENDPOINTS_FIELD_NUMBER: _ClassVar[int]
    READINESS_GATE_PREFIXES_FIELD_NUMBER: _ClassVar[int]
    OTHER_SERVICES_FIELD_NUMBER: _ClassVar[int]
    SERVICE_ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    OBJECT_JSON_FIELD_NUMBER: _ClassVar[int]
    CONFIG_MAPS_FIELD_NUMBER: _ClassVar[int]
    NODE_LABELS_FIELD_NUMBER: _ClassVar[int]
    NODE_READINESS_FIELD_NUMBER: _ClassVar[int]
    endpoints: _containers.RepeatedCompositeFieldContainer[ServiceSelector]
    readiness_gate_prefixes: _containers.RepeatedScalarFieldContainer[str]
    other_services: bool
    service_annotations: _containers.RepeatedScalarFieldContainer[str]
    object_json: bool
    config_maps: _containers.RepeatedCompositeFieldContainer[ConfigMapInput]
    node_labels: bool
    node_readiness: bool
    def __init__(self, endpoints: _Optional[_Iterable[_Union[ServiceSelector, _Mapping]]] = ..., readiness_gate_prefixes: _Optional[_Iterable[str]] = ..., other_services: _Optional[bool] = ..., service_annotations: _Optional[_Iterable[str]] = ..., object_json: _Optional[bool] = ..., config_maps: _Optional[_Iterable[_Union[ConfigMapInput, _Mapping]]] = ..., node_labels: _Optional[bool] = ..., node_readiness: _Optional[bool] = ...) -> None: ...

class ServiceSelector(_message.Message):
    __slots__ = ("load_balancer_class", "annotation", "annotation_values")
    LOAD_BALANCER_CLASS_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_VALUES_FIELD_NUMBER: _ClassVar[int]
    load_balancer_class: str
    annotation: str
    annotation_values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, load_balancer_class: _Optional[str] = ..., annotation: _Optional[str] = ..., annotation_values: _Optional[_Iterable[str]] = ...) -> None: ...

class ObjectName(_message.Message):
    __slots__ = ("namespace", "name")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class ConfigMapInput(_message.Message):
    __slots__ = ("name", "initial_data")
    class InitialDataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    INITIAL_DATA_FIELD_NUMBER: _ClassVar[int]
    name: ObjectName
    initial_data: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[_Union[ObjectName, _Mapping]] = ..., initial_data: _Optional[_Mapping[str, str]] = ...) -> None: ...

class AnnotationSpec(_message.Message):
    __slots__ = ("name", "type", "default_value", "help")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_VALUE_FIELD_NUMBER: _ClassVar[int]
    HELP_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    default_value: str
    help: str
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., default_value: _Optional[str] = ..., help: _Optional[str] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("outcome", "failure_kind", "message", "retry_after", "events", "update", "changes")
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    FAILURE_KIND_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    outcome: Outcome
    failure_kind: FailureKind
    message: str
    retry_after: _duration_pb2.Duration
    events: _containers.RepeatedCompositeFieldContainer[Event]
    update: ObjectUpdate
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    def __init__(self, outcome: _Optional[_Union[Outcome, str]] = ..., failure_kind: _Optional[_Union[FailureKind, str]] = ..., message: _Optional[str] = ..., retry_after: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., update: _Optional[_Union[ObjectUpdate, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("warning", "reason", "message")
    WARNING_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    warning: bool
    reason: str
    message: str
    def __init__(self, warning: _Optional[bool] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class ObjectUpdate(_message.Message):
    __slots__ = ("set_annotations", "remove_annotations", "set_labels", "remove_labels", "set_conditions", "remove_conditions", "add_finalizers", "remove_finalizers")
    class SetAnnotationsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class SetLabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SET_ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    REMOVE_ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    SET_LABELS_FIELD_NUMBER: _ClassVar[int]
    REMOVE_LABELS_FIELD_NUMBER: _ClassVar[int]
    SET_CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    REMOVE_CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    ADD_FINALIZERS_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FINALIZERS_FIELD_NUMBER: _ClassVar[int]
    set_annotations: _containers.ScalarMap[str, str]
    remove_annotations: _containers.RepeatedScalarFieldContainer[str]
    set_labels: _containers.ScalarMap[str, str]
    remove_labels: _containers.RepeatedScalarFieldContainer[str]
    set_conditions: _containers.RepeatedCompositeFieldContainer[Condition]
    remove_conditions: _containers.RepeatedScalarFieldContainer[str]
    add_finalizers: _containers.RepeatedScalarFieldContainer[str]
    remove_finalizers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, set_annotations: _Optional[_Mapping[str, str]] = ..., remove_annotations: _Optional[_Iterable[str]] = ..., set_labels: _Optional[_Mapping[str, str]] = ..., remove_labels: _Optional[_Iterable[str]] = ..., set_conditions: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., remove_conditions: _Optional[_Iterable[str]] = ..., add_finalizers: _Optional[_Iterable[str]] = ..., remove_finalizers: _Optional[_Iterable[str]] = ...) -> None: ...

class Condition(_message.Message):
    __slots__ = ("type", "status", "reason", "message")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    type: str
    status: ConditionStatus
    reason: str
    message: str
    def __init__(self, type: _Optional[str] = ..., status: _Optional[_Union[ConditionStatus, str]] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("action", "kind", "name", "fields", "interrupts_traffic", "changes_address")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTS_TRAFFIC_FIELD_NUMBER: _ClassVar[int]
    CHANGES_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    action: ChangeAction
    kind: str
    name: str
    fields: _containers.RepeatedCompositeFieldContainer[FieldChange]
    interrupts_traffic: bool
    changes_address: bool
    def __init__(self, action: _Optional[_Union[ChangeAction, str]] = ..., kind: _Optional[str] = ..., name: _Optional[str] = ..., fields: _Optional[_Iterable[_Union[FieldChange, _Mapping]]] = ..., interrupts_traffic: _Optional[bool] = ..., changes_address: _Optional[bool] = ...) -> None: ...

class FieldChange(_message.Message):
    __slots__ = ("field", "to")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    FROM_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    field: str
    to: str
    def __init__(self, field: _Optional[str] = ..., to: _Optional[str] = ..., **kwargs) -> None: ...

class Node(_message.Message):
    __slots__ = ("name", "uid", "provider_id", "labels", "addresses", "ready", "unschedulable", "taints", "pod_cidrs", "created_at", "provided_node_ip", "backend", "undecided", "json")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_ID_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    ADDRESSES_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    UNSCHEDULABLE_FIELD_NUMBER: _ClassVar[int]
    TAINTS_FIELD_NUMBER: _ClassVar[int]
    POD_CIDRS_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    PROVIDED_NODE_IP_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    UNDECIDED_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    name: str
    uid: str
    provider_id: str
    labels: _containers.ScalarMap[str, str]
    addresses: _containers.RepeatedCompositeFieldContainer[NodeAddress]
    ready: ConditionStatus
    unschedulable: bool
    taints: _containers.RepeatedCompositeFieldContainer[Taint]
    pod_cidrs: _containers.RepeatedScalarFieldContainer[str]
    created_at: _timestamp_pb2.Timestamp
    provided_node_ip: str
    backend: bool
    undecided: bool
    json: str
    def __init__(self, name: _Optional[str] = ..., uid: _Optional[str] = ..., provider_id: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., addresses: _Optional[_Iterable[_Union[NodeAddress, _Mapping]]] = ..., ready: _Optional[_Union[ConditionStatus, str]] = ..., unschedulable: _Optional[bool] = ..., taints: _Optional[_Iterable[_Union[Taint, _Mapping]]] = ..., pod_cidrs: _Optional[_Iterable[str]] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., provided_node_ip: _Optional[str] = ..., backend: _Optional[bool] = ..., undecided: _Optional[bool] = ..., json: _Optional[str] = ...) -> None: ...

class NodeAddress(_message.Message):
    __slots__ = ("type", "address")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    type: NodeAddressType
    address: str
    def __init__(self, type: _Optional[_Union[NodeAddressType, str]] = ..., address: _Optional[str] = ...) -> None: ...

class Taint(_message.Message):
    __slots__ = ("key", "value", "effect")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: str
    effect: str
    def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ..., effect: _Optional[str] = ...) -> None: ...

class GetInstancesRequest(_message.Message):
    __slots__ = ("cluster_name", "purpose", "nodes", "dry_run")
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    PURPOSE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    cluster_name: str
    purpose: Purpose
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    dry_run: bool
    def __init__(self, cluster_name: _Optional[str] = ..., purpose: _Optional[_Union[Purpose, str]] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class GetInstancesResponse(_message.Message):
    __slots__ = ("instances",)
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    instances: _containers.RepeatedCompositeFieldContainer[Instance]
    def __init__(self, instances: _Optional[_Iterable[_Union[Instance, _Mapping]]] = ...) -> None: ...

class Instance(_message.Message):
    __slots__ = ("node_name", "state", "result", "provider_id", "addresses", "instance_type", "zone", "region", "labels", "pod_cidrs")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NODE_NAME_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_ID_FIELD_NUMBER: _ClassVar[int]
    ADDRESSES_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_TYPE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    POD_CIDRS_FIELD_NUMBER: _ClassVar[int]
    node_name: str
    state: InstanceState
    result: Result
    provider_id: str
    addresses: _containers.RepeatedCompositeFieldContainer[NodeAddress]
    instance_type: str
    zone: str
    region: str
    labels: _containers.ScalarMap[str, str]
    pod_cidrs: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, node_name: _Optional[str] = ..., state: _Optional[_Union[InstanceState, str]] = ..., result: _Optional[_Union[Result, _Mapping]] = ..., provider_id: _Optional[str] = ..., addresses: _Optional[_Iterable[_Union[NodeAddress, _Mapping]]] = ..., instance_type: _Optional[str] = ..., zone: _Optional[str] = ..., region: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., pod_cidrs: _Optional[_Iterable[str]] = ...) -> None: ...

class Service(_message.Message):
    __slots__ = ("namespace", "name", "uid", "labels", "annotations", "finalizers", "type", "load_balancer_class", "ports", "ip_families", "external_traffic_policy", "health_check_node_port", "session_affinity", "session_affinity_timeout_seconds", "load_balancer_ip", "load_balancer_source_ranges", "external_ips", "cluster_ips", "ingress", "conditions", "endpoints", "json")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class AnnotationsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    FINALIZERS_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    LOAD_BALANCER_CLASS_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    IP_FAMILIES_FIELD_NUMBER: _ClassVar[int]
    EXTERNAL_TRAFFIC_POLICY_FIELD_NUMBER: _ClassVar[int]
    HEALTH_CHECK_NODE_PORT_FIELD_NUMBER: _ClassVar[int]
    SESSION_AFFINITY_FIELD_NUMBER: _ClassVar[int]
    SESSION_AFFINITY_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    LOAD_BALANCER_IP_FIELD_NUMBER: _ClassVar[int]
    LOAD_BALANCER_SOURCE_RANGES_FIELD_NUMBER: _ClassVar[int]
    EXTERNAL_IPS_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_IPS_FIELD_NUMBER: _ClassVar[int]
    INGRESS_FIELD_NUMBER: _ClassVar[int]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    ENDPOINTS_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    uid: str
    labels: _containers.ScalarMap[str, str]
    annotations: _containers.ScalarMap[str, str]
    finalizers: _containers.RepeatedScalarFieldContainer[str]
    type: str
    load_balancer_class: str
    ports: _containers.RepeatedCompositeFieldContainer[ServicePort]
    ip_families: _containers.RepeatedScalarFieldContainer[str]
    external_traffic_policy: str
    health_check_node_port: int
    session_affinity: str
    session_affinity_timeout_seconds: int
    load_balancer_ip: str
    load_balancer_source_ranges: _containers.RepeatedScalarFieldContainer[str]
    external_ips: _containers.RepeatedScalarFieldContainer[str]
    cluster_ips: _containers.RepeatedScalarFieldContainer[str]
    ingress: _containers.RepeatedCompositeFieldContainer[Ingress]
    conditions: _containers.RepeatedCompositeFieldContainer[Condition]
    endpoints: Endpoints
    json: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., uid: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., annotations: _Optional[_Mapping[str, str]] = ..., finalizers: _Optional[_Iterable[str]] = ..., type: _Optional[str] = ..., load_balancer_class: _Optional[str] = ..., ports: _Optional[_Iterable[_Union[ServicePort, _Mapping]]] = ..., ip_families: _Optional[_Iterable[str]] = ..., external_traffic_policy: _Optional[str] = ..., health_check_node_port: _Optional[int] = ..., session_affinity: _Optional[str] = ..., session_affinity_timeout_seconds: _Optional[int] = ..., load_balancer_ip: _Optional[str] = ..., load_balancer_source_ranges: _Optional[_Iterable[str]] = ..., external_ips: _Optional[_Iterable[str]] = ..., cluster_ips: _Optional[_Iterable[str]] = ..., ingress: _Optional[_Iterable[_Union[Ingress, _Mapping]]] = ..., conditions: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., endpoints: _Optional[_Union[Endpoints, _Mapping]] = ..., json: _Optional[str] = ...) -> None: ...

class ServicePort(_message.Message):
    __slots__ = ("name", "protocol", "port", "node_port", "target_port", "app_protocol")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    NODE_PORT_FIELD_NUMBER: _ClassVar[int]
    TARGET_PORT_FIELD_NUMBER: _ClassVar[int]
    APP_PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    name: str
    protocol: str
    port: int
    node_port: int
    target_port: str
    app_protocol: str
    def __init__(self, name: _Optional[str] = ..., protocol: _Optional[str] = ..., port: _Optional[int] = ..., node_port: _Optional[int] = ..., target_port: _Optional[str] = ..., app_protocol: _Optional[str] = ...) -> None: ...

class Endpoints(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Endpoint]
    def __init__(self, items: _Optional[_Iterable[_Union[Endpoint, _Mapping]]] = ...) -> None: ...

class Endpoint(_message.Message):
    __slots__ = ("port_name", "address", "port", "ready", "serving", "terminating", "node_name", "zone", "pod_name", "readiness_gates", "containers_ready")
    PORT_NAME_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    SERVING_FIELD_NUMBER: _ClassVar[int]
    TERMINATING_FIELD_NUMBER: _ClassVar[int]
    NODE_NAME_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    POD_NAME_FIELD_NUMBER: _ClassVar[int]
    READINESS_GATES_FIELD_NUMBER: _ClassVar[int]
    CONTAINERS_READY_FIELD_NUMBER: _ClassVar[int]
    port_name: str
    address: str
    port: int
    ready: bool
    serving: bool
    terminating: bool
    node_name: str
    zone: str
    pod_name: str
    readiness_gates: _containers.RepeatedCompositeFieldContainer[Condition]
    containers_ready: bool
    def __init__(self, port_name: _Optional[str] = ..., address: _Optional[str] = ..., port: _Optional[int] = ..., ready: _Optional[bool] = ..., serving: _Optional[bool] = ..., terminating: _Optional[bool] = ..., node_name: _Optional[str] = ..., zone: _Optional[str] = ..., pod_name: _Optional[str] = ..., readiness_gates: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., containers_ready: _Optional[bool] = ...) -> None: ...

class Ingress(_message.Message):
    __slots__ = ("ip", "hostname", "ip_mode", "ports")
    IP_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    IP_MODE_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    ip: str
    hostname: str
    ip_mode: str
    ports: _containers.RepeatedCompositeFieldContainer[IngressPort]
    def __init__(self, ip: _Optional[str] = ..., hostname: _Optional[str] = ..., ip_mode: _Optional[str] = ..., ports: _Optional[_Iterable[_Union[IngressPort, _Mapping]]] = ...) -> None: ...

class IngressPort(_message.Message):
    __slots__ = ("port", "protocol", "error")
    PORT_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    port: int
    protocol: str
    error: str
    def __init__(self, port: _Optional[int] = ..., protocol: _Optional[str] = ..., error: _Optional[str] = ...) -> None: ...

class ConfigMap(_message.Message):
    __slots__ = ("name", "data")
    class DataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    name: ObjectName
    data: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[_Union[ObjectName, _Mapping]] = ..., data: _Optional[_Mapping[str, str]] = ...) -> None: ...

class EnsureLoadBalancersRequest(_message.Message):
    __slots__ = ("cluster_name", "load_balancers", "nodes", "dry_run", "other_services", "config_maps")
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    LOAD_BALANCERS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    OTHER_SERVICES_FIELD_NUMBER: _ClassVar[int]
    CONFIG_MAPS_FIELD_NUMBER: _ClassVar[int]
    cluster_name: str
    load_balancers: _containers.RepeatedCompositeFieldContainer[LoadBalancerSpec]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    dry_run: bool
    other_services: _containers.RepeatedCompositeFieldContainer[Service]
    config_maps: _containers.RepeatedCompositeFieldContainer[ConfigMap]
    def __init__(self, cluster_name: _Optional[str] = ..., load_balancers: _Optional[_Iterable[_Union[LoadBalancerSpec, _Mapping]]] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., dry_run: _Optional[bool] = ..., other_services: _Optional[_Iterable[_Union[Service, _Mapping]]] = ..., config_maps: _Optional[_Iterable[_Union[ConfigMap, _Mapping]]] = ...) -> None: ...

class LoadBalancerSpec(_message.Message):
    __slots__ = ("service", "only_backends_changed")
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    ONLY_BACKENDS_CHANGED_FIELD_NUMBER: _ClassVar[int]
    service: Service
    only_backends_changed: bool
    def __init__(self, service: _Optional[_Union[Service, _Mapping]] = ..., only_backends_changed: _Optional[bool] = ...) -> None: ...

class EnsureLoadBalancersResponse(_message.Message):
    __slots__ = ("service_uid", "result", "ingress", "pod_conditions")
    SERVICE_UID_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    INGRESS_FIELD_NUMBER: _ClassVar[int]
    POD_CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    service_uid: str
    result: Result
    ingress: _containers.RepeatedCompositeFieldContainer[Ingress]
    pod_conditions: _containers.RepeatedCompositeFieldContainer[PodCondition]
    def __init__(self, service_uid: _Optional[str] = ..., result: _Optional[_Union[Result, _Mapping]] = ..., ingress: _Optional[_Iterable[_Union[Ingress, _Mapping]]] = ..., pod_conditions: _Optional[_Iterable[_Union[PodCondition, _Mapping]]] = ...) -> None: ...

class PodCondition(_message.Message):
    __slots__ = ("pod_name", "condition")
    POD_NAME_FIELD_NUMBER: _ClassVar[int]
    CONDITION_FIELD_NUMBER: _ClassVar[int]
    pod_name: str
    condition: Condition
    def __init__(self, pod_name: _Optional[str] = ..., condition: _Optional[_Union[Condition, _Mapping]] = ...) -> None: ...

class GetLoadBalancerRequest(_message.Message):
    __slots__ = ("cluster_name", "service", "config_maps")
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    CONFIG_MAPS_FIELD_NUMBER: _ClassVar[int]
    cluster_name: str
    service: Service
    config_maps: _containers.RepeatedCompositeFieldContainer[ConfigMap]
    def __init__(self, cluster_name: _Optional[str] = ..., service: _Optional[_Union[Service, _Mapping]] = ..., config_maps: _Optional[_Iterable[_Union[ConfigMap, _Mapping]]] = ...) -> None: ...

class GetLoadBalancerResponse(_message.Message):
    __slots__ = ("result", "exists", "ingress")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXISTS_FIELD_NUMBER: _ClassVar[int]
    INGRESS_FIELD_NUMBER: _ClassVar[int]
    result: Result
    exists: bool
    ingress: _containers.RepeatedCompositeFieldContainer[Ingress]
    def __init__(self, result: _Optional[_Union[Result, _Mapping]] = ..., exists: _Optional[bool] = ..., ingress: _Optional[_Iterable[_Union[Ingress, _Mapping]]] = ...) -> None: ...

class DeleteLoadBalancerRequest(_message.Message):
    __slots__ = ("cluster_name", "service", "dry_run", "other_services", "config_maps")
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    OTHER_SERVICES_FIELD_NUMBER: _ClassVar[int]
    CONFIG_MAPS_FIELD_NUMBER: _ClassVar[int]
    cluster_name: str
    service: Service
    dry_run: bool
    other_services: _containers.RepeatedCompositeFieldContainer[Service]
    config_maps: _containers.RepeatedCompositeFieldContainer[ConfigMap]
    def __init__(self, cluster_name: _Optional[str] = ..., service: _Optional[_Union[Service, _Mapping]] = ..., dry_run: _Optional[bool] = ..., other_services: _Optional[_Iterable[_Union[Service, _Mapping]]] = ..., config_maps: _Optional[_Iterable[_Union[ConfigMap, _Mapping]]] = ...) -> None: ...

class DeleteLoadBalancerResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: Result
    def __init__(self, result: _Optional[_Union[Result, _Mapping]] = ...) -> None: ...

class Route(_message.Message):
    __slots__ = ("name", "destination_cidr", "node_name", "blackhole", "next_hop_addresses")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_CIDR_FIELD_NUMBER: _ClassVar[int]
    NODE_NAME_FIELD_NUMBER: _ClassVar[int]
    BLACKHOLE_FIELD_NUMBER: _ClassVar[int]
    NEXT_HOP_ADDRESSES_FIELD_NUMBER: _ClassVar[int]
    name: str
    destination_cidr: str
    node_name: str
    blackhole: bool
    next_hop_addresses: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., destination_cidr: _Optional[str] = ..., node_name: _Optional[str] = ..., blackhole: _Optional[bool] = ..., next_hop_addresses: _Optional[_Iterable[str]] = ...) -> None: ...

class ListRoutesRequest(_message.Message):
    __slots__ = ("cluster_name", "nodes")
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    cluster_name: str
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    def __init__(self, cluster_name: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ...) -> None: ...

class ListRoutesResponse(_message.Message):
    __slots__ = ("routes",)
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    routes: _containers.RepeatedCompositeFieldContainer[Route]
    def __init__(self, routes: _Optional[_Iterable[_Union[Route, _Mapping]]] = ...) -> None: ...

class ChangeRoutesRequest(_message.Message):
    __slots__ = ("cluster_name", "deletes", "creates", "nodes", "dry_run")
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    DELETES_FIELD_NUMBER: _ClassVar[int]
    CREATES_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    cluster_name: str
    deletes: _containers.RepeatedCompositeFieldContainer[Route]
    creates: _containers.RepeatedCompositeFieldContainer[Route]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    dry_run: bool
    def __init__(self, cluster_name: _Optional[str] = ..., deletes: _Optional[_Iterable[_Union[Route, _Mapping]]] = ..., creates: _Optional[_Iterable[_Union[Route, _Mapping]]] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ChangeRoutesResponse(_message.Message):
    __slots__ = ("delete_results", "create_results")
    DELETE_RESULTS_FIELD_NUMBER: _ClassVar[int]
    CREATE_RESULTS_FIELD_NUMBER: _ClassVar[int]
    delete_results: _containers.RepeatedCompositeFieldContainer[Result]
    create_results: _containers.RepeatedCompositeFieldContainer[Result]
    def __init__(self, delete_results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., create_results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ...) -> None: ...

class GetVolumeLabelsRequest(_message.Message):
    __slots__ = ("cluster_name", "volume")
    CLUSTER_NAME_FIELD_NUMBER: _ClassVar[int]
    VOLUME_FIELD_NUMBER: _ClassVar[int]
    cluster_name: str
    volume: Volume
    def __init__(self, cluster_name: _Optional[str] = ..., volume: _Optional[_Union[Volume, _Mapping]] = ...) -> None: ...

class Volume(_message.Message):
    __slots__ = ("name", "source", "csi_driver", "id", "labels")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    CSI_DRIVER_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    name: str
    source: str
    csi_driver: str
    id: str
    labels: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[str] = ..., source: _Optional[str] = ..., csi_driver: _Optional[str] = ..., id: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ...) -> None: ...

class GetVolumeLabelsResponse(_message.Message):
    __slots__ = ("result", "zones", "region")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    ZONES_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    result: Result
    zones: _containers.RepeatedScalarFieldContainer[str]
    region: str
    def __init__(self, result: _Optional[_Union[Result, _Mapping]] = ..., zones: _Optional[_Iterable[str]] = ..., region: _Optional[str] = ...) -> None: ...

class GetMetricsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetMetricsResponse(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...

class HoldLeadershipRequest(_message.Message):
    __slots__ = ("time_left", "sent_at")
    TIME_LEFT_FIELD_NUMBER: _ClassVar[int]
    SENT_AT_FIELD_NUMBER: _ClassVar[int]
    time_left: _duration_pb2.Duration
    sent_at: _timestamp_pb2.Timestamp
    def __init__(self, time_left: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., sent_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class HoldLeadershipResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
