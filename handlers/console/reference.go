package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"rankloop/handlers/openapi"
	"rankloop/internal/fault"
)

// maxDepth ends the listing of a schema that holds itself.
const maxDepth = 4

type operation struct {
	*openapi3.Operation
	Method, Path string
	Parameters   []field
	Bodies       []content
	Answers      []content
}

// content is a request's body by media type, or an answer by status.
type content struct {
	Name, Description string
	Fields            []field
}

// field is a parameter, or a member of a body at some depth.
type field struct {
	Within, Name, Type, Rules, Description string
	Required                               bool
}

// topics are the operations of the OpenAPI document by tag.
var topics = sync.OnceValues(func() (map[string][]operation, error) {
	source, err := openapi.Document()
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(source)
	if err != nil {
		return nil, err
	}
	byTag := map[string][]operation{}
	for _, path := range slices.Sorted(maps.Keys(document.Paths.Map())) {
		item := document.Paths.Value(path)
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			if op := item.GetOperation(method); op != nil {
				for _, tag := range op.Tags {
					byTag[tag] = append(byTag[tag], describe(method, path, item, op))
				}
			}
		}
	}
	return byTag, nil
})

func describe(method, path string, item *openapi3.PathItem, op *openapi3.Operation) operation {
	described := operation{Operation: op, Method: method, Path: path}
	for _, p := range slices.Concat(item.Parameters, op.Parameters) {
		if p.Value.In != openapi3.ParameterInPath {
			parameter := newField("", p.Value.Name, p.Value.Schema.Value, p.Value.Required)
			parameter.Description = cmp.Or(p.Value.Description, parameter.Description)
			described.Parameters = append(described.Parameters, parameter)
		}
	}
	if op.RequestBody != nil {
		bodies := op.RequestBody.Value.Content
		for _, mediaType := range slices.Sorted(maps.Keys(bodies)) {
			described.Bodies = append(described.Bodies, content{Name: mediaType, Fields: fields("", bodies[mediaType].Schema, 0)})
		}
	}
	for _, status := range slices.Sorted(maps.Keys(op.Responses.Map())) {
		response := op.Responses.Value(status).Value
		answer := content{Name: status, Description: *response.Description}
		if body := response.Content.Get("application/json"); body != nil {
			answer.Fields = fields("", body.Schema, 0)
		}
		described.Answers = append(described.Answers, answer)
	}
	return described
}

// merged is a schema with the members of all that it is composed of.
func merged(schema *openapi3.Schema) openapi3.Schema {
	whole := *schema
	whole.Properties = openapi3.Schemas{}
	for _, ref := range schema.AllOf {
		part := merged(ref.Value)
		maps.Copy(whole.Properties, part.Properties)
		whole.Required = slices.Concat(whole.Required, part.Required)
		whole.Type, whole.Description = cmp.Or(whole.Type, part.Type), cmp.Or(whole.Description, part.Description)
	}
	maps.Copy(whole.Properties, schema.Properties)
	return whole
}

// fields lists a schema's members, the required ones first, each followed by its own.
func fields(within string, ref *openapi3.SchemaRef, depth int) (all []field) {
	if ref == nil || depth > maxDepth {
		return nil
	}
	schema := merged(ref.Value)
	if schema.Items != nil {
		return fields(strings.TrimSuffix(within, ".")+"[].", schema.Items, depth)
	}
	listed := map[string]bool{}
	for _, name := range slices.Concat(schema.Required, slices.Sorted(maps.Keys(schema.Properties))) {
		if member := schema.Properties[name]; member != nil && !listed[name] {
			listed[name] = true
			all = append(all, newField(within, name, member.Value, slices.Contains(schema.Required, name)))
			all = append(all, fields(within+name+".", member, depth+1)...)
		}
	}
	return all
}

func newField(within, name string, of *openapi3.Schema, required bool) field {
	schema := merged(of)
	var rules []string
	rule := func(holds bool, text string, value any) {
		if holds {
			rules = append(rules, fmt.Sprint(text, " ", deref(value)))
		}
	}
	values := schema.Enum
	if schema.Items != nil {
		values = schema.Items.Value.Enum
	}
	choices, _ := jsonText(values)
	rule(values != nil, "one of", strings.NewReplacer(",", ", ", "[", "", "]", "").Replace(choices))
	rule(schema.Min != nil, "at least", schema.Min)
	rule(schema.Max != nil, "at most", schema.Max)
	rule(schema.MaxLength != nil, "length at most", schema.MaxLength)
	rule(schema.MaxItems != nil, "items at most", schema.MaxItems)
	rule(schema.Pattern != "", "matches", schema.Pattern)
	rule(schema.Default != nil, "default", schema.Default)
	return field{Within: within, Name: name, Type: typeName(&schema), Rules: strings.Join(rules, " · "), Description: schema.Description, Required: required}
}

func typeName(of *openapi3.Schema) string {
	schema := merged(of)
	names := slices.Clone(schema.Type.Slice())
	if schema.Items != nil {
		names = []string{"list of " + typeName(schema.Items.Value)}
	}
	for _, choice := range slices.Concat(schema.OneOf, schema.AnyOf) {
		names = append(names, typeName(choice.Value))
	}
	if schema.Nullable {
		names = append(names, "null")
	}
	return cmp.Or(strings.Join(names, " or "), "any")
}

func (s *console) reference(v *visit) error {
	byTag, err := topics()
	if err != nil {
		return err
	}
	topic := cmp.Or(v.Query("topic"), "Search")
	if byTag[topic] == nil {
		return fault.ErrNotFound
	}
	v.data["Topics"], v.data["Topic"], v.data["Operations"] = slices.Sorted(maps.Keys(byTag)), topic, byTag[topic]
	return nil
}
