/* Plans y = relu(x @ w) without HLO, and prints where each value goes. */
#include <berth.h>
#include <stdio.h>

int main() {
  berth_builder *b = berth_builder_create(nullptr);
  berth_ref inputs[] = {berth_builder_argument(b, "x", (berth_buffer_spec){.size = 4096}),
                        berth_builder_argument(b, "w", (berth_buffer_spec){.size = 65536})};
  berth_buffer_spec fresh = {.size = 4096};
  berth_step_spec matmul = {"matmul", inputs, 2, &fresh, 1, .flops = 262144};
  berth_ref product = berth_builder_step(b, &matmul, nullptr);
  berth_buffer_spec in_place = {.size = 4096, .may_reuse = &product, .may_reuse_count = 1};
  berth_step_spec relu = {"relu", &product, 1, &in_place, 1, .flops = 1024};
  berth_ref y = berth_builder_step(b, &relu, nullptr);

  berth_module *module;
  berth_plan *plan = nullptr;
  berth_error error;
  berth_status status = berth_builder_finish(b, &y, nullptr, 1, &module, &error);
  if (status == BERTH_OK) status = berth_plan_module(module, nullptr, &plan, &error);
  if (status != BERTH_OK) fprintf(stderr, "%s\n", error.message);
  for (int i = 0; plan && i < 2; i++) {
    berth_place place = berth_plan_place(plan, berth_plan_step_of(plan, i ? y : product), 0);
    printf("%s: allocation %d + %lld\n", i ? "y" : "product", place.allocation,
           (long long)place.offset);
  }
  berth_plan_destroy(plan);
  berth_module_destroy(module);
  return status != BERTH_OK;
}
