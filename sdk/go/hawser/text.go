package hawser

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	maxMessageBytes = 8192
	// A status travels in a header, percent-encoded, and the host refuses headers beyond 8 KiB.
	maxStatusBytes = 2000
	minSecretBytes = 6
	// The first come from the config, and are in use for as long as the process runs. Most later
	// ones are tokens, which expire.
	firstSecretsKept  = 64
	latestSecretsKept = 256
)

var secrets struct {
	sync.RWMutex
	values   []string
	replacer *strings.Replacer
}

// spellings lists the forms in which an error may repeat a secret.
func spellings(secret string) []string {
	inForm, quoted := url.QueryEscape(secret), strconv.Quote(secret)
	return amend(nil, []string{secret, inForm, strings.ReplaceAll(inForm, "+", "%20"), quoted[1 : len(quoted)-1]}, nil)
}

// RegisterSecret keeps a value out of logs, messages, changes, metrics and --check-config, also where
// it is encoded as in a URL or in quotes. It is a safety net, and no licence to print one. Values
// under six bytes are ignored, and only the first 64 and the latest 256 are kept.
func RegisterSecret(secret string) {
	if len(secret) < minSecretBytes {
		return
	}
	secrets.Lock()
	defer secrets.Unlock()
	if known := slices.Index(secrets.values, secret); known >= 0 && known < firstSecretsKept {
		return
	}
	secrets.values = append(amend(secrets.values, nil, []string{secret}), secret)
	if len(secrets.values) > firstSecretsKept+latestSecretsKept {
		secrets.values = slices.Delete(secrets.values, firstSecretsKept, firstSecretsKept+1)
	}
	var all, pairs []string
	for _, value := range secrets.values {
		all = append(all, spellings(value)...)
	}
	// The longest first, or a secret that starts with another would keep its end.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	for _, value := range all {
		pairs = append(pairs, value, "[redacted]")
	}
	secrets.replacer = strings.NewReplacer(pairs...)
}

func redact(text string) string {
	secrets.RLock()
	defer secrets.RUnlock()
	if secrets.replacer == nil {
		return text
	}
	return secrets.replacer.Replace(text)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func forPeople(text string) string { return cutForPeople(text, maxMessageBytes) }

func cutForPeople(text string, maxBytes int) string {
	text = validText(redact(text))
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-3], "") + "..."
}

// outgoing returns a copy that is safe to send. One invalid string would fail the whole response.
func outgoing[M proto.Message](message M) M {
	message = proto.CloneOf(message)
	cleanMessage(message.ProtoReflect())
	return message
}

func cleanMessage(message protoreflect.Message) {
	owner := message.Descriptor().Name()
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		// To redact an id, an address or an annotation would be to give a wrong answer.
		clean := validText
		if field.Name() == "message" || owner == "Change" || owner == "FieldChange" {
			clean = forPeople
		}
		switch {
		case field.IsMap():
			cleanMap(value.Map())
		case field.IsList():
			for i, list := 0, value.List(); i < list.Len(); i++ {
				list.Set(i, cleanValue(list.Get(i), clean))
			}
		default:
			message.Set(field, cleanValue(value, clean))
		}
		return true
	})
}

func cleanValue(value protoreflect.Value, clean func(string) string) protoreflect.Value {
	switch held := value.Interface().(type) {
	case string:
		return protoreflect.ValueOfString(clean(held))
	case protoreflect.Message:
		cleanMessage(held)
	}
	return value
}

func cleanMap(entries protoreflect.Map) {
	entries.Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
		valid := cleanValue(key.Value(), validText).MapKey()
		if valid.Interface() != key.Interface() {
			entries.Clear(key)
		}
		entries.Set(valid, cleanValue(value, validText))
		return true
	})
}
