# LiteLLM asks jostle about every request, and then calls the model server itself.
#
#   jostle serve --upstream http://127.0.0.1:11434
#   export LITELLM_MASTER_KEY=sk-$(openssl rand -hex 32)
#   litellm --config integrations/litellm.yaml --host 127.0.0.1
#
# jostle's upstream must be the model server and never LiteLLM, or its probes would recurse.
model_list:
  - model_name: llama3.1
    litellm_params:
      model: openai/llama3.1
      api_base: http://127.0.0.1:11434/v1
      api_key: unused

guardrails:
  - guardrail_name: jostle
    litellm_params:
      guardrail: generic_guardrail_api
      mode: pre_call
      api_base: http://127.0.0.1:11435
      # api_key: os.environ/JOSTLE_API_KEY
      # Without this, only the requests that ask for the guardrail are checked.
      default_on: true

litellm_settings:
  telemetry: false
